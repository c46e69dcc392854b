#include "support/bench.h"

namespace vpu::test {

namespace {

/// Takes 100 ns for any inference.
struct FixedDevice : Device {
    void infer(const Program& /*program*/, InferenceEvent& inference) override {
        inference.device_start = now();
        sleep_for(from_ns(100));
        inference.device_end = now();
    }
};

std::vector<InferenceEvent> run_host(const HostParameters& parameters, int groups, int requests,
                                     int iterations, const PowerParameters& power = {},
                                     const Cargo& inputs = {}, const Cargo& outputs = {}) {
    EventLog log;
    JobScheduler scheduler("scheduler", parameters.job_scheduler, power);
    std::vector<FixedDevice> devices(groups);
    for (FixedDevice& device : devices) scheduler.add(device);
    const Host host("host", parameters, {0, requests, iterations, inputs, outputs}, scheduler, log);
    run_simulation();
    CHECK(host.is_done());
    return log.inferences;
}

/// Each inference's submission, start on the device and completion.
Spans milestones(const std::vector<InferenceEvent>& inferences) {
    Spans times;
    for (const InferenceEvent& event : inferences)
        times.push_back({to_ns(event.submitted), to_ns(event.device_start), to_ns(event.completed)});
    return times;
}

}  // namespace

TEST_CASE("the host's levels nest around the device and leave no gap") {
    const auto inferences = run_host({.framework = {0.001, 0.002},
                                      .user_driver = {0.003, 0.004},
                                      .os = {0.005, 0.006},
                                      .kernel_driver = {0.007, 0.008},
                                      .job_scheduler = {0.009, 0.010}},
                                     1, 1, 1);
    REQUIRE(milestones(inferences) == Spans{{0, 25, 155}});
    std::vector<std::string> spans;
    for (const HostSpan& span : inferences[0].host) {
        spans.push_back(fmt::format("{}-{} {}{}", span.start / 1000, span.end / 1000, span.item,
                                    span.level == Level::firmware ? " (firmware)" : ""));
    }
    CHECK(spans == std::vector<std::string>{"0-1 framework", "1-4 user-mode driver", "4-9 OS",
                                            "9-16 kernel driver (firmware)", "16-25 job scheduler (firmware)",
                                            "125-135 job scheduler (firmware)",
                                            "135-143 kernel driver (firmware)", "143-149 OS",
                                            "149-153 user-mode driver", "153-155 framework"});
}

TEST_CASE("a second request hides the host's time behind the device's") {
    const auto inferences = run_host({.framework = {0.03, 0.02}}, 1, 2, 4);
    REQUIRE(milestones(inferences) == Spans{{0, 30, 150}, {0, 130, 250}, {150, 230, 350}, {250, 330, 450}});
    CHECK(inferences[1].host.at(1).item == "waiting for free tiles");
}

TEST_CASE("groups run side by side and take turns at the job scheduler") {
    CHECK(milestones(run_host({.job_scheduler = {0.01, 0.01}}, 2, 3, 3)) ==
          Spans{{0, 10, 120}, {0, 20, 130}, {0, 140, 250}});
}

TEST_CASE("a job that finds the chip asleep waits for it to wake") {
    CHECK(milestones(run_host({.framework = {0.05, 0}}, 1, 1, 2, {.wake_us = 0.02})) ==
          Spans{{0, 70, 170}, {170, 240, 340}});
}

TEST_CASE("a queued job does not wait for the chip to wake") {
    CHECK(milestones(run_host({.framework = {0.05, 0}}, 1, 2, 3, {.wake_us = 0.02})) ==
          Spans{{0, 70, 170}, {0, 170, 270}, {170, 270, 370}});
}

TEST_CASE("the chip stays awake between jobs while any request is in flight") {
    CHECK(milestones(run_host({.framework = {0.5, 0}}, 1, 2, 3, {.wake_us = 0.02})) ==
          Spans{{0, 520, 620}, {0, 620, 720}, {620, 1120, 1220}});
}

namespace {

/// 2 MB in two inputs, of which half is fp16, and one output of 3 MB.
Spans run_with_cargo(const Harness& harness) {
    HostParameters host{.tensor_us = 0.001,
                        .sync_us_per_mb = 0.01,
                        .copy_in_us_per_mb = 0.1,
                        .copy_out_us_per_mb = 1,
                        .convert_us_per_mb = 10,
                        .harness = "python"};
    host.harnesses[1] = harness;
    return milestones(run_host(host, 1, 1, 1, {}, {2, 2'000'000, 1'000'000}, {1, 3'000'000}));
}

}  // namespace

TEST_CASE("any harness pays for each tensor and its bytes") {
    CHECK(run_with_cargo({}) == Spans{{0, 22, 153}});
}

TEST_CASE("a harness that copies pays for inputs before the device, and outputs after it") {
    CHECK(run_with_cargo({.call_us = 0.5, .copies = true}) == Spans{{0, 722, 3853}});
}

TEST_CASE("a harness that converts pays only for 16-bit floats") {
    CHECK(run_with_cargo({.converts = true}) == Spans{{0, 10022, 10153}});
}

}  // namespace vpu::test
