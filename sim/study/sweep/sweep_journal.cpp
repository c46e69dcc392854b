#include "sim/study/sweep/sweep_journal.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "sim/io/json.h"
#include "sim/io/user_text.h"

namespace vpu {
namespace {

constexpr std::string_view journal_heading = "vpu-sim sweep journal, format 1\n";

}  // namespace

SweepJournal::SweepJournal(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "a+e"), &std::fclose) {
    if (!file_) fail();
    if (!std::filesystem::is_regular_file(path_)) refuse("the journal {} is not a regular file", path_);
    if (std::fseek(file_.get(), 0, SEEK_SET) != 0) fail();
    // Workers do not inherit this kind of lock. Some file systems have none, and then the sweep goes on.
    if (lockf(fileno(file_.get()), F_TLOCK, 0) != 0 && (errno == EACCES || errno == EAGAIN))
        refuse("another sweep is writing {}", path_);

    std::string text = read_all();
    text.resize(text.rfind('\n') + 1);  // without a line that was cut short
    if (ftruncate(fileno(file_.get()), std::ssize(text)) != 0) fail();
    if (text.empty()) append(journal_heading);

    std::istringstream lines(text);
    lines.ignore(journal_heading.size());
    for (std::string line; std::getline(lines, line);) {
        const std::size_t space = line.find(' ');
        earlier_[line.substr(0, space)] = line.substr(space + 1);
    }
}

std::string SweepJournal::read_all() const {
    std::string text;
    std::array<char, 65536> buffer{};
    while (std::feof(file_.get()) == 0) {
        text.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file_.get()));
        if (std::ferror(file_.get()) != 0) fail();
        if (!text.starts_with(journal_heading) && !journal_heading.starts_with(text))
            refuse("{} is not a journal that this version can resume from; move it away", path_);
    }
    return text;
}

std::optional<PointResult> SweepJournal::find(const std::string& key) const {
    const auto found = earlier_.find(key);
    if (found == earlier_.end()) return std::nullopt;
    try {
        const Json line = Json::parse(found->second);
        PointResult point{.notices = line.at("notices"), .error = line.at("error")};
        for (const Json& item : line.at("figures")) point.figures.push_back({item.at(0), item.at(1)});
        return point;
    } catch (const Json::exception&) {
        return std::nullopt;  // a damaged line costs only its point
    }
}

void SweepJournal::add(const std::string& key, const PointResult& outcome) {
    Json line{{"figures", Json::array()}, {"notices", outcome.notices}, {"error", valid_utf8(outcome.error)}};
    for (const auto& [name, value] : outcome.figures) line["figures"].push_back({name, value});
    append(key + ' ' + json_line(line) + '\n');
}

void SweepJournal::append(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size() || std::fflush(file_.get()) != 0)
        fail();
}

void SweepJournal::remove() const { unlink(path_.c_str()); }

void SweepJournal::fail() const { refuse("cannot keep the journal {}: {}", path_, std::strerror(errno)); }

std::string SweepJournal::path_beside(const std::string& output) {
    namespace fs = std::filesystem;
    if (output.empty() || output == "-") return {};
    std::error_code ignored;
    if (fs::exists(output, ignored) && !fs::is_regular_file(output, ignored)) return {};
    // /dev/stdout and /dev/fd/3 can lead to regular files.
    const std::string folder = fs::canonical(fs::absolute(output, ignored).parent_path(), ignored);
    return folder == "/dev" || folder.starts_with("/proc/") ? "" : output + ".journal";
}

}  // namespace vpu
