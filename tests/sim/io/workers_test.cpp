#include "sim/io/workers.h"

#include <catch2/catch.hpp>
#include <cmath>
#include <csignal>

namespace vpu::test {
namespace {

struct Inner {
    std::string_view view;
    std::variant<int, std::string> either;

    bool operator==(const Inner&) const = default;
};

struct Outer {
    std::string bytes;
    std::optional<double> present, absent;
    std::vector<Inner> list;
    std::map<int, std::vector<float>> table;
    std::shared_ptr<const std::string> shared;
};

}  // namespace

TEST_CASE("every kind of member comes back from a worker") {
    const std::string not_text("\xff\0\n", 3);
    const Outer back = in_worker([&] {
        const std::string only_in_worker(40, 'v');
        const Outer made{not_text,
                         HUGE_VAL,
                         {},
                         {{only_in_worker, 7}, {"", "text"}},
                         {{3, {0.5F, -1}}},
                         std::make_shared<std::string>("held")};
        return wire::decode<Outer>(wire::encode(made));
    });
    CHECK(back.bytes == not_text);
    CHECK(back.present == HUGE_VAL);
    CHECK(!back.absent);
    CHECK(back.list == std::vector<Inner>{{std::string(40, 'v'), 7}, {"", "text"}});
    CHECK(back.table.at(3) == std::vector{0.5F, -1.0F});
    CHECK(*back.shared == "held");
}

TEST_CASE("a worker's failure says whether the input is to blame") {
    auto outcomes = in_workers(4, [](std::size_t job) {
        if (job == 1) refuse("bad");
        if (job == 2) refuse<HostFault>("full");
        if (job == 3) std::raise(SIGKILL);
        return std::string(1'000'000, 'x');
    });
    CHECK(outcomes[0].get().size() == 1'000'000);
    CHECK_THROWS_WITH(outcomes[1].get(), "bad");
    CHECK(!outcomes[1].failure.value().is_hosts);
    CHECK_THROWS_AS(outcomes[2].get(), HostFault);
    CHECK_THROWS_WITH(outcomes[3].get(), "the worker process died: Killed");
    CHECK(outcomes[3].failure.value().is_hosts);
}

}  // namespace vpu::test
