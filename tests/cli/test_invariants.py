"""What must hold in any report: shares lie within 0 and 100%, and parts sum to their wholes."""

import json

import pytest
from blob_edits import TRACES

# Times are written to the picosecond.
ROUNDING_US = 1e-5
LEVELS = ["device", "firmware", "end_to_end"]
TIMINGS = [
    "--jitter 1 --jitter-spread 10 --iterations 2",
    "--requests 3 --iterations 4",
    "--pace cold",
    "--set runtime.interrupt_ns=1e6 --set runtime.program_barrier_ns=1e5",
    "--set runtime.interrupt_ns=0 --set runtime.program_barrier_ns=1",
    "--set dpu.clock_mhz=1e5 --set assumed_density.activations=0.05",
]


def total(rows, key):
    return sum(row[key] for row in rows)


def shares(report):
    """Each is a name, a part and its whole."""
    latency_us, barriers = report["latency_us"], report["barriers"]
    device_us, use = latency_us["device"], report["mac_use_percent"]
    yield "MAC use while busy", use["while_busy"], 100
    yield "overall MAC use", use["overall"], use["while_busy"]
    yield "barrier programming", barriers["programming_us"], device_us
    yield "barrier programming on the path", barriers["programming_on_path_us"], barriers["programming_us"]
    computing_us = total(report["layers"], "dpu_us") + total(report["layers"], "shave_us")
    yield "CMX conflicts", report["cmx_conflicts_us"], computing_us
    yield "assumed time", sum(report["assumed_us"].values()), device_us
    for engine in report["engines"]:
        yield engine["name"], engine["busy_us"], device_us
        yield engine["name"], engine["busy_percent"], 100
    for layer in report["layers"]:
        yield f"MAC use of {layer['name']}", layer["mac_use_percent"], 100
        yield f"strides of {layer['name']}", layer["stride_penalty_us"], layer["dma_us"]
        yield f"start of {layer['name']}", layer["start_us"], layer["end_us"]
        yield f"end of {layer['name']}", layer["end_us"], device_us
    for finding in report["findings"]:
        yield finding["kind"], finding["time_us"], latency_us["end_to_end"]
        yield f"layers of {finding['kind']}", total(finding["layers"], "time_us"), finding["time_us"]
    yield "findings", total(report["findings"], "time_us"), latency_us["end_to_end"]
    for level, (low_us, high_us) in report["range_us"].items():
        yield f"low end of {level}", low_us, latency_us[level]
        yield f"high end of {level}", latency_us[level], high_us


def sums(report):
    """Each is a name, the sum of some parts and their whole."""
    layers = report["layers"]
    yield "layers", total(layers, "latency_us"), report["latency_us"]["device"]
    for count, level in enumerate(LEVELS, 1):
        items = [item for item in report["latency_items"] if item["level"] in LEVELS[:count]]
        yield f"items of {level}", total(items, "time_us"), report["latency_us"][level]
    busy_us = sum(total(layers, f"{kind}_us") for kind in ("dpu", "shave", "dma", "firmware"))
    yield "busy time", busy_us, total(report["engines"], "busy_us")
    yield "MACs", total(layers, "macs"), report["macs"]
    for kind, count in report["counts"].items():
        yield kind, sum(layer["counts"][kind] for layer in layers), count


def violations(vpu_sim, blobs, timing=""):
    assert blobs
    found = []
    for blob in blobs:
        report = json.loads(vpu_sim("run", blob, *timing.split(), "--json", "-", check=True).stdout)
        found += [
            f"{blob}: {name} is {part} of {whole}"
            for name, part, whole in shares(report)
            if not 0 <= part <= whole + ROUNDING_US
        ]
        found += [
            f"{blob}: {name} sum to {parts}, not {whole}"
            for name, parts, whole in sums(report)
            if abs(parts - whole) > ROUNDING_US
        ]
    return found


def blobs_in(folder):
    return sorted(blob for blob in folder.rglob("*.blob") if "6010" not in blob.name)


@pytest.mark.parametrize("name", ["ops", "options", "nets"])
@pytest.mark.parametrize("timing", ["", *(pytest.param(each, marks=pytest.mark.slow) for each in TIMINGS)])
def test_corpus(vpu_sim, corpus, name, timing):
    assert violations(vpu_sim, blobs_in(corpus / name), timing) == []


@pytest.mark.parametrize("timing", TIMINGS)
def test_examples_and_options_under_other_timings(vpu_sim, corpus, timing):
    assert violations(vpu_sim, blobs_in(TRACES) + blobs_in(corpus / "options"), timing) == []


@pytest.mark.slow
def test_validation_networks(vpu_sim, validation_blobs):
    assert violations(vpu_sim, blobs_in(validation_blobs / "validation")) == []
