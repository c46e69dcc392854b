#include "sim/report/trace/waveform.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace vpu {
namespace {

/// The short name by which changes refer to a signal. It has only letters, so it never looks like a keyword.
std::string vcd_code(std::size_t signal) {
    constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    std::string code(1, letters[signal % letters.size()]);
    for (signal /= letters.size(); signal > 0; signal /= letters.size())
        code += letters[signal % letters.size()];
    return code;
}

/// One word that holds no keyword. GTKWave's tools turn the octal escapes back into bytes.
std::string vcd_word(std::string_view text) {
    std::string word;
    for (const unsigned char byte : text) {
        if (byte > ' ' && byte <= '~' && byte != '\\' && byte != '$')
            word += static_cast<char>(byte);
        else
            word += fmt::format("\\{:03o}", byte);
    }
    return word.empty() ? "-" : word;
}

std::string_view vcd_type(Signal::Type type) {
    switch (type) {
        case Signal::Type::bit: return "wire 1";
        case Signal::Type::integer: return "reg 32";
        case Signal::Type::real: return "real 64";
        default: return "string 1";
    }
}

void append_binary(std::string& text, std::uint32_t value) {
    for (int bit = std::bit_width(value | 1U); bit-- > 0;)
        text += static_cast<char>('0' + (value >> bit & 1));
}

/// Children keep the order in which they are first named.
struct VcdScope {
    std::string_view name;
    std::string variables;
    std::vector<VcdScope> children;

    VcdScope& at(std::string_view path) {
        const std::string_view first = path.substr(0, path.find('.'));
        const auto found = std::ranges::find(children, first, &VcdScope::name);
        VcdScope& child = found != children.end() ? *found : children.emplace_back(VcdScope{first});
        return first == path ? child : child.at(path.substr(first.size() + 1));
    }

    void write_content(std::string& vcd) const {
        vcd += variables;
        for (const VcdScope& child : children) {
            vcd += fmt::format("$scope module {} $end\n", child.name);
            child.write_content(vcd);
            vcd += "$upscope $end\n";
        }
    }
};

}  // namespace

Waveform::Index Waveform::add(std::string scope, std::string name, Signal::Type type) {
    signals_.push_back({std::move(scope), std::move(name), type});
    return signals_.size() - 1;
}

void Waveform::declare_signals(std::string& vcd) const {
    VcdScope root;
    for (std::size_t i = 0; i < signals_.size(); ++i) {
        const Signal& signal = signals_[i];
        root.at(signal.scope).variables +=
            fmt::format("$var {} {} {}{} $end\n", vcd_type(signal.type), vcd_code(i), signal.name,
                        signal.type == Signal::Type::integer ? " [31:0]" : "");
    }
    vcd += "$version vpu-sim $end\n$timescale 1 ps $end\n";
    root.write_content(vcd);
    vcd += "$enddefinitions $end\n";
}

std::string Waveform::dump() const {
    struct Edge {
        Picoseconds time;
        std::size_t signal;
        double value;
    };
    std::vector<Edge> changes;
    std::vector<std::string> line_ends;
    for (std::size_t signal = 0; signal < signals_.size(); ++signal) {
        for (const Sample& sample : signals_[signal].history)
            changes.push_back({sample.time, signal, sample.value});
        line_ends.push_back((signals_[signal].type == Signal::Type::bit ? "" : " ") + vcd_code(signal) +
                            '\n');
    }
    std::ranges::stable_sort(changes, {}, &Edge::time);

    std::vector<std::string> words;
    for (const std::string& text : texts_.all()) words.push_back('s' + vcd_word(text));

    std::string vcd;
    declare_signals(vcd);
    const auto write = [&](const Edge& change) {
        switch (signals_[change.signal].type) {
            case Signal::Type::bit: vcd += change.value != 0 ? '1' : '0'; break;
            case Signal::Type::integer:
                append_binary(vcd += 'b', static_cast<std::uint32_t>(change.value));
                break;
            case Signal::Type::real: vcd += fmt::format("r{}", change.value); break;
            case Signal::Type::text: vcd += words[static_cast<std::size_t>(change.value)]; break;
        }
        vcd += line_ends[change.signal];
    };
    vcd += "#0\n$dumpvars\n";
    for (const Edge& initial : std::span(changes).first(signals_.size())) write(initial);
    vcd += "$end\n";
    Picoseconds now = 0;
    for (const Edge& change : std::span(changes).subspan(signals_.size())) {
        if (change.time != now) vcd.append("#").append(fmt::format_int(change.time).c_str()).append("\n");
        now = change.time;
        write(change);
    }
    return vcd;
}

}  // namespace vpu
