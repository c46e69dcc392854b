#include "sim/report/json.h"

namespace vpu {
namespace {

Document remedy_json(const Analysis& analysis, const Remedy& remedy) {
    Document layers = Document::array();
    for (const LayerIndex layer : remedy.layers) layers.push_back(analysis.layers[layer].name);
    return {{"kind", remedy.kind},
            {"change", remedy.change},
            {"time_us", to_us(remedy.time)},
            {"layers", std::move(layers)},
            {"ports", remedy.ports},
            {"compile", remedy.compile.empty() ? Document() : compile_json(remedy.compile)}};
}

}  // namespace

Document compile_json(const CompileSettings& settings) {
    Document json = Document::object();
    for (const auto& [option, name, value] : settings) {
        if (name.empty()) {
            json[option] = Document::parse(value);
        } else {
            json[option][name] = value;
        }
    }
    return json;
}

Document finding_json(const Analysis& analysis, const Finding& finding) {
    Document layers = Document::array(), remedies = Document::array();
    for (std::size_t i = 0; i < finding.layers.size(); ++i) {
        layers.push_back(
            {{"name", analysis.layers[finding.layers[i]].name}, {"time_us", to_us(finding.layer_times[i])}});
    }
    for (const Remedy& remedy : finding.remedies) remedies.push_back(remedy_json(analysis, remedy));
    return {{"kind", finding.kind},
            {"title", finding.title},
            {"time_us", to_us(finding.time)},
            {"saving_us", finding.saving ? Document(to_us(*finding.saving)) : Document()},
            {"advice", finding.advice()},
            {"layers", std::move(layers)},
            {"remedies", std::move(remedies)}};
}

}  // namespace vpu
