#include <map>

#include "models/support/limits.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/containers/containers.h"
#include "sim/input/language/language_model.h"
#include "sim/input/language/port_roles.h"
#include "sim/io/naming.h"

// NPUW's records change with every release, but each starts alike: whether it has a blob, that blob, and the
// record whose blob it runs. So this reads only those starts, and checks them against one another.
namespace vpu {
namespace {

/// A model of its own, such as the prefill.
struct SubModel {
    std::string name;
    std::vector<std::uint32_t> calls;
    /// Attention has a blob for each chunk of the prompt, of which a call names the last.
    std::map<std::uint32_t, std::vector<std::uint32_t>> earlier_chunks;
    std::map<std::string, std::uint32_t> functions;  ///< by how a record that calls one starts
};

struct NpuwParts {
    std::vector<SubModel> models;
    std::string doubt;  ///< why the order of the calls is unknown
};

/// `Model0_prefill` for `Model0_prefill_REP0075__0` and for `Model0_prefill_3`.
std::string sub_model_name(const std::string& network) {
    const std::size_t repeated = network.rfind("_REP"), single = network.rfind("_FCEW");
    return network.substr(0, std::min({repeated, single, network.rfind('_')}));
}

void add_later_calls(std::string_view records, SubModel& model) {
    std::map<std::size_t, std::uint32_t> by_offset;
    for (const auto& [start, part] : model.functions) {
        for (auto at = records.find(start); at != records.npos; at = records.find(start, at + 1))
            by_offset[at] = part;
    }
    for (const auto& [offset, part] : by_offset) model.calls.push_back(part);
}

NpuwParts find_calls(Bytes file, const std::vector<Partition>& exports, const CompiledModel& whole) {
    constexpr std::size_t call_bytes = 17;  // true, the number of the record, and that of its first weights
    NpuwParts found;
    for (std::uint32_t part = 0, function = 0; part < exports.size(); ++part) {
        const std::string& network = whole.parts[part].blob->network;
        const Bytes rest(exports[part].data.bytes.end(),
                         part + 1 < exports.size() ? exports[part + 1].data.bytes.begin() : file.end());
        if (found.models.empty() || found.models.back().name != sub_model_name(network))
            found.models.push_back({sub_model_name(network)});
        SubModel& model = found.models.back();
        if (!model.calls.empty() && network == whole.parts[function].blob->network) {
            model.earlier_chunks[function].push_back(part);
        } else {
            if (read_at<std::uint8_t>(rest, 0, "a record") != 0 &&
                read_at<std::uint64_t>(rest, 1, "a record") != model.calls.size())
                found.doubt =
                    fmt::format("the records before its blob {} are of a kind that is unknown", part);
            model.calls.push_back(function = part);
            if (network.find("_REP") != network.npos)
                model.functions['\0' + std::string(as_text(slice(rest, 0, call_bytes, "a record")))] = part;
        }
        add_later_calls(as_text(rest), model);
    }
    return found;
}

/// While generating, NPUW submits the repeats of a layer together.
void append_calls(const SubModel& model, std::size_t chunk, bool queues, PartCalls& calls) {
    for (std::uint32_t part : model.calls) {
        const auto earlier = model.earlier_chunks.find(part);
        if (earlier != model.earlier_chunks.end() && chunk < earlier->second.size())
            part = earlier->second[chunk];
        calls.push_back({part, queues && !calls.empty() && calls.back().part == part});
    }
}

PartCalls calls_of(const SubModel& model, bool queues = false) {
    PartCalls calls;
    append_calls(model, SIZE_MAX, queues, calls);
    return calls;
}

std::vector<CallPlan::Stage> stages_of(std::vector<SubModel> models, const CompiledModel& whole) {
    const bool has_head = models.back().name.ends_with("_lm_head");
    const PartCalls head = has_head ? calls_of(models.back()) : PartCalls();
    models.resize(models.size() - (has_head ? 1 : 0));
    if (models.size() < 2 || !models.back().name.ends_with("_prefill"))
        refuse("it is truncated, and lacks its prefill");
    const SubModel prefill = std::move(models.back());
    models.pop_back();
    if (bytes_of(whole.parts.back().blob->outputs, PortRole::logits) == 0)
        refuse("it is truncated, or no model of text: its last blob gives no logits");

    const int chunk_tokens = chunk_tokens_of(whole, calls_of(prefill));
    const int max_prompt = input_length(whole, calls_of(prefill), "attention_mask");
    if (chunk_tokens == 0 || max_prompt == 0 || max_prompt % chunk_tokens != 0 ||
        max_prompt > limits::prompt_tokens)
        refuse("its prefill does not show how long a prompt and a chunk are");
    const auto chunks = static_cast<std::size_t>(max_prompt / chunk_tokens);
    const auto has_other_attention = [](const SubModel& model) { return !model.earlier_chunks.empty(); };
    if (std::ranges::any_of(models, has_other_attention) ||
        std::ranges::any_of(prefill.earlier_chunks,
                            [&](const auto& one) { return one.second.size() + 1 != chunks; }))
        refuse(
            "it chooses among blobs for attention in a way that only NPUW knows; give 'llm' the model's "
            "folder");

    // NPUW takes a prompt of one token for a step.
    std::vector<CallPlan::Stage> stages{{1, calls_of(models.back(), true), calls_of(models.back(), true)}};
    PartCalls chunks_so_far;
    const int min_response = input_length(whole, calls_of(models.back()), "attention_mask") - max_prompt;
    auto generator = models.begin();
    for (int prompt = 0, chunk = 0; prompt < max_prompt;) {
        const auto longest = [&] {
            return input_length(whole, calls_of(*generator), "attention_mask") - min_response;
        };
        while (longest() <= prompt) ++generator;
        if (prompt % chunk_tokens == 0) append_calls(prefill, chunk++, false, chunks_so_far);
        prompt = std::min(chunk * chunk_tokens, longest());
        stages.push_back({prompt, chunks_so_far, calls_of(*generator, true)});
    }
    for (CallPlan::Stage& stage : stages) {
        for (PartCalls* calls : {&stage.prefill, &stage.step})
            calls->insert(calls->end(), head.begin(), head.end());
    }
    return stages;
}

Bytes without_cache_header(Bytes file) { return is_model_cache(file) ? open_model_cache(file) : file; }

}  // namespace

bool holds_npuw_model(const std::string& path) {
    return naming(path, [&] { return is_npuw(without_cache_header(map_file(path).bytes)); });
}

CompiledModel read_npuw_model(const std::string& path) {
    SharedBytes file = map_file(path);
    const bool is_cached = is_model_cache(file.bytes);
    file.bytes = without_cache_header(file.bytes);
    CompiledModel model{.path = path};
    const std::vector<Partition> exports = npuw_partitions(file);
    for (const Partition& one : exports)
        model.parts.push_back({std::make_shared<Blob>(load_blob(one.data, one.name))});
    const auto [models, doubt] = find_calls(file.bytes, exports, model);
    if (!doubt.empty()) refuse("{}, so the order of its calls is too; pass --blob N to take one blob", doubt);
    CallPlan& plan =
        model.plan.emplace(CallPlan{is_cached ? "NPUW in an OpenVINO model cache" : "NPUW export"});
    if (is_npuw_language_model(file.bytes)) {
        plan.stages = stages_of(models, model);
    } else {
        plan.stages = {{.last_prompt = 1}};
        for (const SubModel& one : models) append_calls(one, SIZE_MAX, false, plan.stages[0].prefill);
    }
    return model;
}

}  // namespace vpu
