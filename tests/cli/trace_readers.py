"""Reads traces with other people's readers: Perfetto's protos, Python's JSON and GTKWave's converters."""

import collections
import json
import re
import subprocess
from dataclasses import dataclass, field

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as protos


@dataclass
class Slice:
    group: str
    track: str
    name: str
    category: str
    start: int  # ns
    end: int
    args: dict
    row: int = field(compare=False)


@dataclass
class Trace:
    slices: list = field(default_factory=list)
    flows: list = field(default_factory=list)  # pairs of slices
    counters: dict = field(default_factory=lambda: collections.defaultdict(list))  # by group and name

    def on(self, track):
        return [piece for piece in self.slices if re.fullmatch(track, piece.track)]


def read_protobuf(content):
    trace, tracks, begun, departures, arrivals = Trace(), {}, {}, {}, {}
    interned = collections.defaultdict(dict)

    def value_of(annotation):
        kind = annotation.WhichOneof("value")
        value = getattr(annotation, kind)
        return interned["debug_annotation_string_values"][value] if kind == "string_value_iid" else value

    for packet in protos.Trace.FromString(content).packet:
        for table, entries in packet.interned_data.ListFields():
            for entry in entries:
                interned[table.name][entry.iid] = entry.name if hasattr(entry, "name") else entry.str.decode()
        if packet.HasField("track_descriptor"):
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
        if not packet.HasField("track_event"):
            continue
        event, row = packet.track_event, packet.track_event.track_uuid
        place = (tracks[tracks[row].parent_uuid].name, tracks[row].name)
        if event.type == event.TYPE_COUNTER:
            assert tracks[row].HasField("counter")
            trace.counters[place].append((packet.timestamp, event.double_counter_value))
        elif event.type == event.TYPE_SLICE_END:
            begun.pop(row).end = packet.timestamp
        else:
            assert event.type == event.TYPE_SLICE_BEGIN
            name = interned["event_names"][event.name_iid]
            category = interned["event_categories"][event.category_iids[0]]
            args = {
                interned["debug_annotation_names"][a.name_iid]: value_of(a) for a in event.debug_annotations
            }
            begun[row] = Slice(*place, name, category, packet.timestamp, -1, args, row)
            trace.slices.append(begun[row])
            departures |= dict.fromkeys(event.flow_ids, begun[row])
            arrivals |= dict.fromkeys(event.terminating_flow_ids, begun[row])
    assert not begun
    assert departures.keys() == arrivals.keys()
    trace.flows = [(departures[flow], arrivals[flow]) for flow in sorted(departures)]
    return trace


def read_trace_json(text):
    """Reads Intel's traces too."""
    events = json.loads(text)["traceEvents"]
    groups = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    trace, rows, ends = Trace(), collections.defaultdict(list), collections.defaultdict(list)
    for e in events:
        time = round(e.get("ts", 0) * 1000)
        if e["ph"] == "X":
            place, end = (groups[e["pid"]], tracks[e["tid"]]), time + round(e["dur"] * 1000)
            trace.slices.append(Slice(*place, e["name"], e["cat"], time, end, e.get("args", {}), e["tid"]))
            rows[e["tid"]].append(trace.slices[-1])
        elif e["ph"] == "C":
            trace.counters[groups[e["pid"]], e["name"]].append((time, *e["args"].values()))
        elif e["ph"] in "sf":
            ends[e["id"]].append(next(s for s in reversed(rows[e["tid"]]) if s.start <= time <= s.end))
    trace.flows = [tuple(ends[flow]) for flow in sorted(ends)]
    return trace


def read_vcd(path):
    """Each signal's changes as (ps, value), after a round trip through GTKWave's own format."""
    fst = path.with_suffix(".fst")
    converted = subprocess.run(["vcd2fst", path, fst], capture_output=True, check=True)
    assert not converted.stderr
    text = subprocess.run(["fst2vcd", fst], capture_output=True, check=True, text=True).stdout
    header, body = text.split("\n$enddefinitions $end\n")
    assert re.search(r"\$timescale\s+1ps", header)

    scopes, names = [], {}
    for words in map(str.split, header.splitlines()):
        if words[:1] == ["$scope"]:
            scopes.append(words[2])
        elif words[:1] == ["$upscope"]:
            scopes.pop()
        elif words[:1] == ["$var"]:
            names[words[3]] = ".".join([*scopes, words[4]])

    def unescaped(word):
        return word.replace("\\?", "?").encode().decode("unicode_escape").encode("latin-1").decode()

    parsers = {"b": lambda digits: int(digits, 2), "r": float, "s": unescaped}
    changes, time = {name: [] for name in names.values()}, 0
    for line in body.splitlines():
        if line[0] == "#":
            time = int(line[1:])
        elif line[0] in parsers:
            value, code = line[1:].split()
            changes[names[code]].append((time, parsers[line[0]](value)))
        elif line[0] != "$":
            changes[names[line[1:]]].append((time, int(line[0])))
    return changes
