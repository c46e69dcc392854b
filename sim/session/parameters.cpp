#include "sim/session/parameters.h"

#include "models/codec/codec.h"
#include "models/support/error.h"
#include "sim/io/text.h"

namespace vpu {

ParameterTable table_of(NpuParameters& parameters) {
    ParameterTable table;
    parameters.describe(table);
    return table;
}

NpuParameters load_parameters(const ConfigChoice& choice) {
    NpuParameters parameters;
    read_config(choice, table_of(parameters));
    if (const std::string& codec = parameters.dma.decompressor; codec != "none" && !codec_named(codec))
        refuse("dma.decompressor must be bitcompactor, vivante or none, not {}", in_quotes(codec));
    return parameters;
}

NpuParameters load_parameters(Platform platform, const ConfigChoice& choice) {
    ConfigChoice chosen = choice;
    if (chosen.name_or_file.empty()) chosen.name_or_file = std::to_string(number(platform));

    NpuParameters parameters = load_parameters(chosen);
    if (parameters.platform != number(platform)) {
        refuse("the config '{}' is for platform {}, and cannot run work for {}", chosen.name_or_file,
               parameters.platform, number(platform));
    }
    return parameters;
}

void check_fit(const Blob& blob, const NpuParameters& parameters) {
    if (parameters.platform != number(blob.platform)) {
        refuse("{}: it is compiled for platform {}, and the config is for {}", blob.path,
               number(blob.platform), parameters.platform);
    }
    if (blob.tiles > parameters.tiles) {
        refuse("{}: it is compiled for {} tiles, and the config has {}; recompile it for fewer tiles",
               blob.path, blob.tiles, parameters.tiles);
    }
}

}  // namespace vpu
