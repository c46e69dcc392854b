#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "sim/report/trace/formats.h"

namespace vpu {
namespace {

using Message = protozero::pbf_writer;

// Field numbers and values of perfetto_trace.proto.
namespace proto {
constexpr int trace_packet = 1;
namespace packet {
constexpr int timestamp = 8, sequence_id = 10, track_event = 11, interned_data = 12, sequence_flags = 13,
              track_descriptor = 60;
constexpr int clears_state = 1, needs_state = 2;
}  // namespace packet
namespace interned {
constexpr int categories = 1, names = 2, annotation_names = 3, annotation_strings = 29;
constexpr int id = 1, text = 2;
}  // namespace interned
namespace track {
constexpr int uuid = 1, name = 2, parent = 5, counter = 8, child_ordering = 11, rank = 12,
              merge_behavior = 15, merge_key = 17;
constexpr int order_by_rank = 3, merge_by_key = 3;
constexpr int counter_unit_name = 6;
}  // namespace track
namespace event {
constexpr int category_id = 3, annotation = 4, type = 9, name_id = 10, track = 11, counter_value = 44,
              flow = 47, terminating_flow = 48;
constexpr int slice_begin = 1, slice_end = 2, counter = 4;
}  // namespace event
namespace annotation {
constexpr int name_id = 1, integer = 4, real = 5, string_id = 17;
}  // namespace annotation
}  // namespace proto

class PerfettoWriter {
public:
    PerfettoWriter(const Trace& trace, std::string& bytes) : trace_(trace), rows_(trace), file_(bytes) {}

    void write() {
        intern_texts();
        describe_tracks();
        write_slices();
        write_counters();
    }

private:
    // Ids count from 1. The root comes first, then the groups, the rows and the counters.
    static constexpr std::uint64_t root_uuid = 1;
    static std::uint64_t group_uuid(std::size_t group) { return root_uuid + 1 + group; }
    std::uint64_t row_uuid(std::size_t row) const { return group_uuid(trace_.groups.size()) + row; }
    std::uint64_t counter_uuid(std::size_t counter) const {
        return row_uuid(rows_.track_of_row.size()) + counter;
    }
    static std::uint64_t id_of(TextId text) { return static_cast<std::uint64_t>(text) + 1; }

    Message new_packet(int flags = proto::packet::needs_state) {
        Message packet(file_, proto::trace_packet);
        packet.add_uint32(proto::packet::sequence_id, 1);
        packet.add_uint32(proto::packet::sequence_flags, flags);
        return packet;
    }

    void intern_texts() {
        Message packet = new_packet(proto::packet::clears_state);
        Message data(packet, proto::packet::interned_data);
        const auto define = [&](int table, std::uint64_t id, std::string_view text) {
            Message entry(data, table);
            entry.add_uint64(proto::interned::id, id);
            entry.add_string(proto::interned::text, text.data(), text.size());
        };
        std::vector<std::uint32_t> tables_of(trace_.texts.all().size());  // a bit per table that has the text
        const auto define_once = [&](int table, TextId text) {
            std::uint32_t& tables = tables_of[static_cast<std::size_t>(text)];
            if ((tables >> table & 1) == 0) define(table, id_of(text), trace_.texts[text]);
            tables |= 1U << table;
        };
        for (const Trace::Slice& slice : trace_.slices) {
            define_once(proto::interned::categories, slice.category);
            define_once(proto::interned::names, slice.name);
        }
        for (const Trace::Arg& arg : trace_.args) {
            if (const auto [key, is_new] = key_ids_.try_emplace(arg.key.data(), key_ids_.size() + 1); is_new)
                define(proto::interned::annotation_names, key->second, arg.key);
            if (const auto* text = std::get_if<TextId>(&arg.value))
                define_once(proto::interned::annotation_strings, *text);
        }
    }

    template <typename AddFields>
    void describe(std::uint64_t uuid, std::uint64_t parent, const std::string& name, AddFields add_fields) {
        Message packet = new_packet();
        Message track(packet, proto::packet::track_descriptor);
        track.add_uint64(proto::track::uuid, uuid);
        track.add_string(proto::track::name, name);
        if (parent != 0) track.add_uint64(proto::track::parent, parent);
        track.add_int32(proto::track::rank, static_cast<std::int32_t>(uuid));
        add_fields(track);
    }

    void describe_tracks() {
        // Only the children of a track can be put in order, so the groups have a common parent.
        const auto keep_order = [](Message& track) {
            track.add_enum(proto::track::child_ordering, proto::track::order_by_rank);
        };
        describe(root_uuid, 0, "vpu-sim", keep_order);
        for (std::size_t i = 0; i < trace_.groups.size(); ++i)
            describe(group_uuid(i), root_uuid, trace_.texts[trace_.groups[i]], keep_order);

        for (std::size_t row = 0; row < rows_.track_of_row.size(); ++row) {
            const Trace::Track& track = trace_.tracks[rows_.track_of_row[row]];
            describe(row_uuid(row), group_uuid(track.group), trace_.texts[track.name], [&](Message& fields) {
                fields.add_enum(proto::track::merge_behavior, proto::track::merge_by_key);
                fields.add_uint64(proto::track::merge_key, rows_.track_of_row[row] + 1);
            });
        }
        for (std::size_t i = 0; i < trace_.counters.size(); ++i) {
            const Trace::Counter& counter = trace_.counters[i];
            describe(counter_uuid(i), group_uuid(counter.group), trace_.texts[counter.name],
                     [&](Message& fields) {
                         Message(fields, proto::track::counter)
                             .add_string(proto::track::counter_unit_name, std::string(counter.unit));
                     });
        }
    }

    template <typename AddFields>
    void write_event(int type, std::uint64_t track, Picoseconds time, AddFields add_fields) {
        Message packet = new_packet();
        packet.add_uint64(proto::packet::timestamp, trace_ns(time));
        Message event(packet, proto::packet::track_event);
        event.add_enum(proto::event::type, type);
        event.add_uint64(proto::event::track, track);
        add_fields(event);
    }

    void annotate(Message& event, const Trace::Arg& arg) const {
        Message annotation(event, proto::event::annotation);
        annotation.add_uint64(proto::annotation::name_id, key_ids_.at(arg.key.data()));
        if (const auto* text = std::get_if<TextId>(&arg.value))
            annotation.add_uint64(proto::annotation::string_id, id_of(*text));
        else if (const auto* real = std::get_if<double>(&arg.value))
            annotation.add_double(proto::annotation::real, *real);
        else
            annotation.add_int64(proto::annotation::integer, std::get<std::int64_t>(arg.value));
    }

    void write_slices() {
        struct FlowEnd {
            Trace::Index slice;
            int field;
            std::uint64_t flow;
        };
        std::vector<FlowEnd> flow_ends;
        for (std::size_t i = 0; i < trace_.flows.size(); ++i) {
            flow_ends.push_back({trace_.flows[i].from, proto::event::flow, i + 1});
            flow_ends.push_back({trace_.flows[i].to, proto::event::terminating_flow, i + 1});
        }
        std::ranges::stable_sort(flow_ends, {}, &FlowEnd::slice);

        for (const Trace::Index index : rows_.slices_by_start) {
            const Trace::Slice& slice = trace_.slices[index];
            const std::uint64_t row = row_uuid(rows_.row_of_slice[index]);
            write_event(proto::event::slice_begin, row, slice.start, [&](Message& event) {
                event.add_uint64(proto::event::name_id, id_of(slice.name));
                event.add_uint64(proto::event::category_id, id_of(slice.category));
                for (const Trace::Arg& arg : trace_.args_of(slice)) annotate(event, arg);
                auto end = std::ranges::lower_bound(flow_ends, index, {}, &FlowEnd::slice);
                for (; end != flow_ends.end() && end->slice == index; ++end)
                    event.add_fixed64(end->field, end->flow);
            });
            write_event(proto::event::slice_end, row, slice.end, [](Message&) {});
        }
    }

    void write_counters() {
        for (std::size_t i = 0; i < trace_.counters.size(); ++i) {
            for (const Sample& sample : trace_.counters[i].samples) {
                write_event(proto::event::counter, counter_uuid(i), sample.time, [&](Message& event) {
                    event.add_double(proto::event::counter_value, sample.value);
                });
            }
        }
    }

    const Trace& trace_;
    TraceRows rows_;
    Message file_;
    std::unordered_map<const char*, std::uint64_t> key_ids_;  ///< keys are literals, so an address names one
};

}  // namespace

std::string to_perfetto(const Trace& trace) {
    constexpr std::size_t ample_bytes_per_slice = 256;
    std::string bytes;
    bytes.reserve(trace.slices.size() * ample_bytes_per_slice);
    PerfettoWriter(trace, bytes).write();
    return bytes;
}

}  // namespace vpu
