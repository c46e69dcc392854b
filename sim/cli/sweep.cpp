#include "sim/study/sweep/sweep.h"

#include "sim/cli/command.h"
#include "sim/cli/number_option.h"
#include "sim/cli/outputs.h"
#include "sim/io/output.h"
#include "sim/report/studies.h"

namespace vpu {
namespace {

class SweepCommand {
public:
    explicit SweepCommand(CLI::App& command)
        : csv_(outputs_.add(command, "--csv", "a row for each point")),
          json_(outputs_.add(command, "--json", "the rows as JSON")),
          html_(outputs_.add(command, "--html", "a page of plots")) {
        command.add_option("INPUT", request_.inputs, "Blobs, packages, scenarios or models")->required();
        command
            .add_option("--vary", request_.axes,
                        "A key and its values: A,B,C or FROM:TO:STEP or FROM:TO:xFACTOR")
            ->type_name("KEY=VALUES")
            ->allow_extra_args(false);
        add_config_options(command, request_.options.workload.config);
        command.add_option("--requests", request_.options.requests, "Inferences of a blob in flight")
            ->transform(integer_between(1, 256));
        add_blob_index_option(command, request_.options.workload.blob_index);
        add_model_options(command, request_.options.workload);
        add_generation_options(command, request_.options.workload.generation);
        command.add_option("--jobs", jobs_, "Points at a time (default: one for each core)")
            ->transform(integer_between(1, 1024));
        command
            .add_option("--points", request_.points, "Only the points with these numbers, as in 0,5,10:19")
            ->type_name("NUMBERS");
        command.add_flag("--list", list_, "List the points without simulating them")->excludes("--html");
        add_goal_options(command);
        command.footer(
            "The reference compiler compiles an ONNX model for each point, unless --platform or another "
            "option "
            "of that group but --shape asks for Intel's.");
    }

    ExitStatus operator()() {
        Sweep sweep(request_);
        const std::string journal_path = list_ ? "" : find_journal_path();
        outputs_.add_implied("the journal", journal_path);
        outputs_.check(files_read(sweep));

        std::optional<SweepJournal> journal;
        if (!journal_path.empty()) resume(sweep, journal.emplace(journal_path), journal_path);
        const bool is_final = list_ || sweep.run(jobs_, journal ? &*journal : nullptr);
        write(sweep);
        if (journal && is_final) journal->remove();

        for (const std::string& notice : sweep_notices(sweep)) tell(notice);
        const std::vector<std::string> failures = sweep_failures(sweep);
        for (const std::string& line : failures) tell(line);
        return failures.empty() ? ExitStatus::fine : ExitStatus::finding;
    }

private:
    void add_goal_options(CLI::App& command) {
        const std::array options{
            command
                .add_option(
                    "--goal", request_.goals,
                    "The figures by which to find the best designs (default: latency, energy and area)")
                ->type_name("FIGURE,...")
                ->delimiter(','),
            command.add_option("--budget", request_.budgets, "A limit for every input, as in area_mm2=12")
                ->type_name("FIGURE=LIMIT"),
            command
                .add_option("--search", request_.searched_designs,
                            "Try only this many designs, which an optimiser chooses")
                ->type_name("N")
                ->transform(integer_between(1, most_searched_designs))};
        for (CLI::Option* option : options)
            option->allow_extra_args(false)->excludes("--points", "--list")->group("The best designs");
        command.add_option("--seed", request_.seed, "Of the optimiser (default: 1)")
            ->transform(integer_between(0, INT32_MAX))
            ->needs("--search")
            ->group("The best designs");
    }

    static void resume(Sweep& sweep, const SweepJournal& journal, const std::string& path) {
        const std::size_t found = sweep.resume(journal);
        if (sweep.searches()) {
            if (!journal.was_empty()) tell(fmt::format("resuming with any points that fit from {}", path));
        } else if (found > 0) {
            tell(fmt::format("resuming with {} of {} points from {}", found, sweep.rows().size(), path));
        } else if (!journal.was_empty()) {
            tell(fmt::format("starting over: {} is of other inputs, other settings or another build", path));
        }
    }

    [[nodiscard]] std::string find_journal_path() const {
        for (const std::string& output : {csv_, json_, html_}) {
            if (std::string path = SweepJournal::path_beside(output); !path.empty()) return path;
        }
        return {};
    }

    [[nodiscard]] std::vector<std::string> files_read(const Sweep& sweep) const {
        std::vector<std::string> all = request_.inputs;
        all.push_back(request_.options.workload.config.name_or_file);
        for (const auto& [input, files] : sweep.files()) all.insert(all.end(), files.begin(), files.end());
        return all;
    }

    void write(const Sweep& sweep) const {
        if (!csv_.empty()) write_output(csv_, sweep_csv(sweep));
        if (!json_.empty()) write_output(json_, sweep_json(sweep));
        if (!html_.empty()) write_output(html_, sweep_html(sweep));
        if (csv_.empty() && json_.empty() && html_.empty()) {
            write_output("-", sweep_text(sweep));
        } else if (csv_ != "-" && json_ != "-" && html_ != "-") {
            write_output("-", best_designs_text(sweep));
        }
    }

    SweepRequest request_;
    int jobs_ = 0;
    bool list_ = false;
    Outputs outputs_;
    const std::string& csv_;
    const std::string& json_;
    const std::string& html_;
};

}  // namespace

Action sweep_command(CLI::App& command) { return make_action<SweepCommand>(command); }

}  // namespace vpu
