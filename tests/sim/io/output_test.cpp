#include "sim/io/output.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <catch2/catch.hpp>
#include <csignal>
#include <filesystem>
#include <thread>

#include "support/scratch_folder.h"

namespace vpu {

namespace fs = std::filesystem;
using Catch::Contains;

TEST_CASE("an output keeps its links and permissions") {
    const ScratchFolder folder;
    folder.write("real", "old and longer");
    fs::permissions("real", fs::perms(0640));
    fs::create_symlink("real", "link");
    fs::create_symlink("new", "dangling");
    write_output("link", "one");
    write_output("dangling", "two");
    CHECK(folder.read("real") == "one");
    CHECK(folder.read("new") == "two");
    CHECK(fs::is_symlink("link"));
    CHECK(fs::status("real").permissions() == fs::perms(0640));
    CHECK(folder.file_count() == 4);
}

TEST_CASE("a destination is checked without being touched") {
    const ScratchFolder folder;
    fs::create_symlink("loop", "loop");
    check_output("fine.json");
    check_output("-");
    CHECK(folder.file_count() == 1);
    CHECK_THROWS_WITH(check_output("gone/a.json"), "cannot write gone/a.json: there is no folder gone");
    CHECK_THROWS_WITH(check_output("."), Contains("names a folder"));
    CHECK_THROWS_WITH(check_output("loop"), Contains("symbolic links"));
    CHECK_THROWS_WITH(check_output(""), Contains("empty"));
}

TEST_CASE("a pipe and a file that the shell holds open are written through") {
    const ScratchFolder folder;
    REQUIRE(mkfifo("pipe", 0600) == 0);
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    write_output("pipe", "abc");
    std::array<char, 8> received{};
    CHECK(read(reader, received.data(), received.size()) == 3);
    CHECK(fs::is_fifo("pipe"));

    folder.write("log", "first ");
    const int log = open("log", O_WRONLY | O_APPEND);
    write_output("/dev/fd/" + std::to_string(log), "second");
    CHECK(folder.read("log") == "first second");
    close(reader);
    close(log);
}

TEST_CASE("a write that runs out of room leaves the old file and nothing else") {
    const ScratchFolder folder;
    folder.write("out", "old");
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit small{1 << 20, before.rlim_max};
    REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
    CHECK_THROWS_WITH(write_output("out", std::string(2 << 20, 'x')), "cannot write out: File too large");
    setrlimit(RLIMIT_FSIZE, &before);
    CHECK(folder.read("out") == "old");
    CHECK(folder.file_count() == 1);
}

TEST_CASE("Ctrl-C during a write ends the process and leaves one whole file") {
    const ScratchFolder folder;
    const std::string content(8 << 20, 'x');
    write_output("out", content);
    const pid_t writer = fork();
    REQUIRE(writer >= 0);
    if (writer == 0) {
        std::signal(SIGINT, SIG_DFL);
        for (int i = 0; i < 1000; ++i) write_output("out", content);
        _exit(0);
    }
    while (folder.file_count() == 1) std::this_thread::yield();
    kill(writer, SIGINT);
    int status = 0;
    waitpid(writer, &status, 0);
    CHECK(WTERMSIG(status) == SIGINT);
    CHECK(fs::file_size("out") == content.size());
    CHECK(folder.file_count() == 1);
}

}  // namespace vpu
