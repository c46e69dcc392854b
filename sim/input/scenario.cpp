#include "sim/input/scenario.h"

#include <fmt/format.h>

#include <array>

#include "models/support/error.h"
#include "sim/input/parameters.h"
#include "sim/input/settings.h"
#include "sim/io/text.h"

namespace vpu {
namespace {

constexpr int scenario_format = 1;
constexpr double longest_ms = 1e7;
constexpr double longest_us = 1e9;
constexpr std::size_t most_devices = 16;
constexpr int most_threads_of_a_stage = 256;
constexpr int most_threads = 2048;
constexpr int most_requests = 10'000'000;

/// Names become parts of keys and of metrics, so they hold no mark that those give a meaning.
template <typename Named>
std::string new_name(const YamlNode& node, const std::string& name, const std::vector<Named>& others) {
    if (name.empty() || trim_blanks(name) != name || name.find_first_of(".=") != std::string::npos)
        node.reject(fmt::format("is called {}: give it a name without '.' and '='", in_quotes(name)));
    if (std::ranges::any_of(others,
                            [&](const Named& other) { return fold_name(other.name) == fold_name(name); }))
        node.reject(fmt::format("is called {}, like one before it: give each its own name", in_quotes(name)));
    return name;
}

std::size_t one_of(const YamlNode& node, const std::vector<std::string>& words) {
    const auto is_meant = [&](const std::string& word) { return fold_name(word) == fold_name(node.text()); };
    const auto found = std::ranges::find_if(words, is_meant);
    if (found == words.end())
        node.reject(fmt::format("must be one of {}, not {}", fmt::join(words, ", "), in_quotes(node.text())));
    return found - words.begin();
}

/// The config reader takes every override for the command line's, so this finds the line of a faulty one.
NpuParameters load_chip(const std::string& config, const YamlNode& device,
                        const std::vector<std::string>& overrides) {
    const YamlNode* const set = device.find("set");
    std::vector<Assignment> assignments = set != nullptr ? assignments_of(*set) : std::vector<Assignment>();
    const auto load = [&](const std::vector<std::string>& more) {
        ConfigChoice choice{config};
        for (const Assignment& assignment : assignments) choice.overrides.push_back(assignment.text);
        choice.overrides.insert(choice.overrides.end(), more.begin(), more.end());
        return load_parameters(choice);
    };
    try {
        return load(overrides);
    } catch (const BadInput& error) {
        constexpr std::string_view lead = "--set: ";
        const std::string_view fault = error.what();
        if (!fault.starts_with(lead)) refuse("{}: {}", device.place(), fault);
        for (const Assignment& assignment : assignments) {
            try {
                load_parameters({config, {assignment.text}});
            } catch (const BadInput& own) {
                if (own.what() == fault) refuse("{}: {}", assignment.place, fault.substr(lead.size()));
            }
        }
        throw;
    }
}

void read_pes(const YamlNode& node, Scenario& scenario) {
    const Scenario::Device& device = scenario.devices.back();
    const int number = static_cast<int>(scenario.devices.size()) - 1;
    const YamlNode* const pes = node.find("pes");
    if (pes == nullptr) {
        scenario.pes.push_back(
            {new_name(node, device.name, scenario.pes), number, 0, std::min(device.chip.tiles, max_tiles)});
        return;
    }
    int group = 0;
    int tiles = 0;
    for (const YamlNode& pe : pes->entries()) {
        scenario.pes.push_back({new_name(pe, pe.key(), scenario.pes), number, group++,
                                static_cast<int>(pe.integer(1, max_tiles))});
        tiles += scenario.pes.back().tiles;
    }
    if (tiles == 0) pes->reject("is empty: give each PE a name and its number of tiles");
    if (tiles > device.chip.tiles)
        pes->reject(fmt::format("take {} tiles, and the chip has {}", tiles, device.chip.tiles));
}

Scenario::Device read_device(const ScenarioSection& section, const std::string& chosen_config) {
    section.node.allow_keys({"config", "set", "pes", "ddr", "link_gb_s", "switch_us", "memory_mib"});
    Scenario::Device device{.name = section.node.key(), .place = section.node.place()};
    const std::string own_config = config_named_by(section.at("config"));
    device.config = chosen_config.empty() ? own_config : chosen_config;
    if (const YamlNode* ddr = section.find("ddr")) device.has_own_ddr = one_of(*ddr, {"shared", "own"}) == 1;
    if (device.has_own_ddr) {
        device.link_gb_s = section.at("link_gb_s").number(1e-3, 1e6);
    } else if (const YamlNode* link = section.find("link_gb_s")) {
        link->reject("is only for a device with 'ddr: own'");
    }
    if (const YamlNode* cost = section.find("switch_us")) device.switch_us = cost->number(0, longest_us);
    if (const YamlNode* memory = section.find("memory_mib")) device.memory_mib = memory->number(0, 1e9);
    device.chip =
        load_chip(device.config, section.node, section.settings.take_chip_overrides(section.prefix));
    return device;
}

std::vector<int> read_placement(const YamlNode* list, const Scenario& scenario) {
    std::vector<std::string> names;
    std::vector<int> pes;
    for (const Scenario::Pe& pe : scenario.pes) {
        if (list == nullptr) pes.push_back(static_cast<int>(names.size()));
        names.push_back(pe.name);
    }
    if (list == nullptr) return pes;
    if (list->kind() == YamlNode::Kind::scalar) return {static_cast<int>(one_of(*list, names))};
    for (const YamlNode& item : list->items()) {
        pes.push_back(static_cast<int>(one_of(item, names)));
        if (std::ranges::count(pes, pes.back()) > 1) item.reject("names a PE for the second time");
    }
    if (pes.empty()) list->reject("must name at least one PE");
    return pes;
}

/// `keys` are those that the section may hold beside a stage's.
Scenario::Stage read_stage(const ScenarioSection& section, std::vector<std::string> keys,
                           const Scenario& scenario) {
    using Stage = Scenario::Stage;
    const YamlNode& node = section.node;
    const auto allow = [&](std::initializer_list<std::string> own) {
        keys.insert(keys.end(), own);
        node.allow_keys(keys);
    };
    Stage stage{.place = node.place()};
    if (node.find("blob") != nullptr) {
        allow({"queue", "blob", "blob_index", "compile", "pes", "requests"});
        stage.kind = Stage::Kind::blob;
        stage.model.path = section.at("blob").file_path();
        if (const YamlNode* index = section.find("blob_index"))
            stage.blob_index = index->integer(0, INT32_MAX);
        if (const YamlNode* compile = node.find("compile")) stage.compile = read_compile_choice(*compile);
        stage.pes = read_placement(section.find("pes"), scenario);
        const int enough = default_requests_per_pe * static_cast<int>(stage.pes.size());
        stage.threads = section.integer("requests", 1, most_threads_of_a_stage, enough);
    } else if (node.find("transfer") != nullptr) {
        allow({"queue", "transfer", "gb_s", "threads"});
        stage.kind = Stage::Kind::transfer;
        const YamlNode& cargo = section.at("transfer");
        if (parse_number(cargo.text())) {
            stage.bytes = cargo.integer(1, std::int64_t{1} << 32);
        } else {
            stage.cargo =
                one_of(cargo, {"inputs", "outputs"}) == 0 ? Stage::Cargo::inputs : Stage::Cargo::outputs;
        }
        stage.gb_s = section.at("gb_s").number(1e-3, 1e6);
    } else {
        allow({"queue", "time_us", "threads", "blob", "transfer"});
        if (node.find("time_us") == nullptr) node.reject("needs one of 'blob', 'transfer' and 'time_us'");
        stage.time = from_us(section.at("time_us").number(0, longest_us));
    }
    if (stage.kind != Stage::Kind::blob)
        stage.threads = section.integer("threads", 1, most_threads_of_a_stage, 1);
    if (const YamlNode* queue = section.find("queue")) stage.queue = queue->integer(0, most_requests);
    return stage;
}

ArrivalPlan read_arrivals(const ScenarioSection& section, Picoseconds duration) {
    using Kind = ArrivalPlan::Kind;
    ArrivalPlan plan;
    if (const YamlNode* kind = section.find("arrivals"))
        plan.kind = static_cast<Kind>(one_of(*kind, {"closed", "periodic", "poisson", "file"}));
    const auto applies = [&](const std::string& key, bool to_this_kind) {
        if (const YamlNode* value = section.find(key); value != nullptr && !to_this_kind)
            value->reject(fmt::format("does not go with 'arrivals: {}'", name(plan.kind)));
        return to_this_kind;
    };
    if (applies("rate_hz", plan.kind == Kind::periodic || plan.kind == Kind::poisson)) {
        const YamlNode& rate = section.at("rate_hz");
        plan.rate_hz = rate.number(1e-3, 1e9);
        if (plan.rate_hz * to_us(duration) / 1e6 > most_requests)
            rate.reject(fmt::format("brings more than {} requests: shorten duration_ms", most_requests));
    }
    if (applies("in_flight", plan.kind == Kind::closed))
        plan.in_flight = section.integer("in_flight", 1, 100'000, 1);
    if (applies("offset_us", plan.kind != Kind::closed))
        plan.offset = from_us(section.number("offset_us", 0, longest_us, 0));
    if (applies("arrivals_file", plan.kind == Kind::file)) {
        plan.path = section.at("arrivals_file").file_path();
        plan.times = read_arrival_times(plan.path);
    }
    return plan;
}

Scenario::Model read_model(const ScenarioSection& section, const Scenario& scenario) {
    const YamlNode& node = section.node;
    Scenario::Model model{.name = new_name(node, node.key(), scenario.models)};
    std::vector<std::string> keys{"arrivals",      "in_flight",   "rate_hz",  "offset_us",
                                  "arrivals_file", "deadline_us", "priority", "stages"};
    if (const YamlNode* stages = node.find("stages")) {
        node.allow_keys(keys);
        for (const YamlNode& item : stages->items()) {
            const std::string name = new_name(item, item.at("name").text(), model.stages);
            model.stages.push_back(
                read_stage({item, section.prefix + name + '.', section.settings}, {"name"}, scenario));
            model.stages.back().name = name;
        }
    } else if (node.find("blob") != nullptr) {
        model.stages.push_back(read_stage(section, keys, scenario));
        model.stages.back().name = "execute";
    }
    if (std::ranges::count(model.stages, Scenario::Stage::Kind::blob, &Scenario::Stage::kind) == 0)
        node.reject("needs a 'blob', or 'stages' of which one has a blob");
    model.arrivals = read_arrivals(section, scenario.measured.to);
    if (const YamlNode* deadline = section.find("deadline_us"))
        model.deadline = from_us(deadline->number(0, longest_us));
    model.priority = section.integer("priority", -1000, 1000, 0);
    return model;
}

void read_times(const ScenarioSection& root, Scenario& scenario) {
    const auto from_ms = [](double ms) { return from_us(ms * 1e3); };
    scenario.measured.to = from_ms(root.at("duration_ms").number(1e-3, longest_ms));
    const auto earlier_time = [&](const std::string& key, Picoseconds otherwise) {
        const YamlNode* const node = root.find(key);
        if (node == nullptr) return otherwise;
        const Picoseconds time = from_ms(node->number(0, longest_ms));
        if (time >= scenario.measured.to) node->reject("must be less than duration_ms");
        return time;
    };
    scenario.measured.from = earlier_time("warm_up_ms", 0);
    scenario.trace_from = earlier_time("trace_from_ms", scenario.measured.from);
}

}  // namespace

std::string_view name(Scenario::Stage::Kind kind) {
    constexpr std::array names{"host", "transfer", "blob"};
    return names.at(static_cast<std::size_t>(kind));
}

Scenario read_scenario(const std::string& path, const ConfigChoice& config) {
    const YamlNode file = YamlNode::read_file(path);
    file.check_format(scenario_format);
    file.allow_keys(
        {"format", "duration_ms", "warm_up_ms", "trace_from_ms", "seed", "host_cores", "devices", "models"});
    Settings settings(config.overrides);
    const ScenarioSection root{file, "", settings};

    Scenario scenario{.path = path};
    read_times(root, scenario);
    scenario.seed = root.integer("seed", 0, INT32_MAX, 1);
    if (const YamlNode* cores = root.find("host_cores"))
        scenario.host_cores = cores->integer(1, most_threads);

    const YamlNode& devices = file.at("devices");
    if (devices.entries().empty() || devices.entries().size() > most_devices)
        devices.reject(fmt::format("must hold from 1 to {} devices, each under its name", most_devices));
    for (const YamlNode& node : devices.entries()) {
        const std::string prefix = "devices." + new_name(node, node.key(), scenario.devices) + '.';
        scenario.devices.push_back(read_device({node, prefix, settings}, config.name_or_file));
        read_pes(node, scenario);
    }

    int threads = 0;
    for (const YamlNode& node : file.at("models").entries()) {
        scenario.models.push_back(read_model({node, "models." + node.key() + '.', settings}, scenario));
        for (const Scenario::Stage& stage : scenario.models.back().stages) threads += stage.threads;
        if (threads > most_threads)
            node.reject(fmt::format("takes the scenario past {} threads and requests", most_threads));
    }
    if (scenario.models.empty()) file.at("models").reject("is empty, so there is nothing to simulate");
    settings.check_all_used();
    return scenario;
}

std::vector<std::string> files_of(const Scenario& scenario) {
    std::vector<std::string> files{scenario.path};
    for (const Scenario::Device& device : scenario.devices) {
        if (std::ranges::count(built_in_configs(), device.config) == 0) files.push_back(device.config);
    }
    for (const Scenario::Model& model : scenario.models) {
        files.push_back(model.arrivals.path);
        for (const Scenario::Stage& stage : model.stages) {
            files.push_back(stage.model.path);
            files.insert(files.end(), stage.model.weight_files.begin(), stage.model.weight_files.end());
        }
    }
    std::erase(files, "");
    return files;
}

}  // namespace vpu
