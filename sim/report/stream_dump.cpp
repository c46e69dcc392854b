#include <algorithm>

#include "models/codec/codec.h"
#include "models/support/error.h"
#include "sim/io/text.h"
#include "sim/io/user_text.h"
#include "sim/report/contents.h"

namespace vpu {
namespace {

const LayerWeights& layer_named(const NetworkWeights& network, const std::string& name) {
    const auto found = std::ranges::find(network.layers, name, &LayerWeights::name);
    if (found != network.layers.end()) return *found;
    std::vector<std::string> names;
    names.reserve(network.layers.size());
    for (const LayerWeights& layer : network.layers) names.push_back(layer.name);
    const std::string nearest = nearest_name(name, names);
    refuse("{}: no layer with weights is named {}{}", network.path, in_quotes(name),
           nearest.empty() ? "" : fmt::format("; did you mean {}?", in_quotes(nearest)));
}

std::string field_line(const StreamField& field) {
    const std::string line = fmt::format("{:>10}  {:>4}  {:<16}  {:>10}", field.first_bit, field.bits,
                                         field.name, field.bits == 0 ? "" : std::to_string(field.value));
    return field.meaning.empty() ? line + '\n' : fmt::format("{}  {}\n", line, field.meaning);
}

}  // namespace

std::string dump_stream(const NetworkWeights& network, const std::string& layer, WeightCodec codec,
                        std::uint64_t limit) {
    const LayerWeights& weights = layer_named(network, layer);
    const std::vector<std::uint8_t> bytes =
        std::ranges::max_element(weights.buffers, {}, &WeightBuffer::bytes)->read();
    const CodecMode mode = weights.mode(network.platform);
    const std::vector<std::uint8_t> stream = compress(codec, bytes, mode);

    std::string text = fmt::format(
        "{}{}: {} bytes become {} under {}{}\n\n{:>10}  {:>4}  {:<16}  {:>10}  Meaning\n",
        terminal_safe(layer),
        weights.buffers.size() > 1 ? fmt::format(", the largest of its {} buffers", weights.buffers.size())
                                   : "",
        bytes.size(), stream.size(), name(codec),
        codec == WeightCodec::bitcompactor && mode.fp16 ? " in fp16 mode" : "", "Bit", "Bits", "Field",
        "Value");
    std::uint64_t fields = 0;
    decompress(codec, stream, bytes.size(), mode, [&](const StreamField& field) {
        if (++fields <= limit || limit == 0) text += field_line(field);
    });
    if (limit != 0 && fields > limit)
        text += fmt::format("... and {} more; --fields 0 shows all\n", fields - limit);
    return text;
}

}  // namespace vpu
