"""The device's properties and times. The chips here are so slow that the host's speed does not matter."""

import ctypes
import json
import re
import struct
import time
from pathlib import Path

import openvino as ov
import pytest
from applications import TRACES, imported, normal
from test_device_values import bounded_softmax

from vpu_sim._intel.driver_compiler import Device, DriverCompiler

SLOW_CLOCKS = [f"--set={clock}.clock_mhz=1" for clock in ("dpu", "fabric", "shave")]
SLOW_DDR = ["--timing-only", "--set=ddr.bandwidth_gb_s=0.01", "--set=ddr.npu_share=0.03"]
SLOW = ["--timing-only", *SLOW_CLOCKS]


@pytest.fixture
def report_of(vpu_sim):
    return lambda blob, *options: json.loads(vpu_sim("run", TRACES / blob, *options, "--json", "-").stdout)


def properties():
    core = ov.Core()
    names = ["DEVICE_ARCHITECTURE", "NPU_MAX_TILES", "FULL_DEVICE_NAME"]
    gops = core.get_property("NPU", "DEVICE_GOPS")[ov.Type.i8]
    return core.available_devices, *(core.get_property("NPU", name) for name in names), round(gops)


@pytest.mark.parametrize(
    ("options", "platform", "tiles", "gops"),
    [
        ([], "4000", 6, 47923),
        (["--platform=3720", "--set=dpu.clock_mhz=1000"], "3720", 2, 8192),
        (["--config=5010", "--set=tiles=2", "--set=dpu.clock_mhz=1000"], "5010", 2, 16384),
        (["--platform=5020", "--set=dpu.clock_mhz=500"], "5020", 1, 4096),
    ],
)
def test_properties_follow_the_config(on_npu, options, platform, tiles, gops):
    devices, architecture, most_tiles, name, most_gops = on_npu(properties, options=options).value
    assert "NPU" in devices
    assert (architecture, most_tiles, most_gops) == (platform, tiles, gops)
    assert name.startswith("vpu-sim")


def infer_once(own_properties):
    imported("tiny-cnn.4000.blob", **own_properties).create_infer_request().infer()


@pytest.mark.parametrize(
    ("own_properties", "mode"),
    [({"WORKLOAD_TYPE": "EFFICIENT"}, "efficient"), ({"NPU_TURBO": "YES"}, "turbo")],
)
def test_openvino_s_power_settings_choose_the_mode(on_npu, report_of, own_properties, mode):
    chip = ["--set=power.pace=occasional" if mode == "turbo" else "--set=power.pace=sustained", *SLOW_CLOCKS]
    [report] = on_npu(infer_once, own_properties, options=["--timing-only", *chip]).reports.values()
    wanted = report_of("tiny-cnn.4000.blob", *chip, f"--set=power.mode={mode}")
    assert (
        report["latency_us"] == wanted["latency_us"] != report_of("tiny-cnn.4000.blob", *chip)["latency_us"]
    )
    assert report["application"]["latency_us"]["mean"] == pytest.approx(
        wanted["latency_us"]["end_to_end"], rel=0.01
    )


def ask_the_driver(names):
    def function(place):
        return ctypes.CFUNCTYPE(ctypes.c_uint32, *[ctypes.c_void_p] * 4)(table[place])

    table = ctypes.POINTER(ctypes.c_void_p)()
    driver = ctypes.CDLL("libze_loader.so.1")
    driver.zeDriverGetExtensionFunctionAddress(None, b"ZE_extension_graph", ctypes.byref(table))
    facts, options = ctypes.create_string_buffer(32), ctypes.create_string_buffer(4096)
    function(8)(None, facts, None, None)
    function(23)(None, 1, ctypes.byref(ctypes.c_size_t(len(options))), options)
    known = [name for name in names if function(24)(None, 1, name.encode(), None) == 0]
    return struct.unpack_from("<HH4xI", facts, 20), options.value.decode(), known


def test_the_driver_says_of_the_compiler_what_that_says_of_itself(on_npu, vpu_sim_binary, monkeypatch):
    monkeypatch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))
    plugin = next((Path(ov.__file__).parent / "libs").glob("*npu_plugin*")).read_bytes()
    names = sorted({name.decode() for name in re.findall(rb"\b[A-Z]+(?:_[A-Z]+)+\b", plugin)})
    with DriverCompiler(Device(0x643E, 4, 6)) as compiler:
        facts = compiler.allocate(16)
        compiler.do("CompilerGetProperties", compiler.handle, facts)
        expected = [
            list(struct.unpack("<8xHHI", compiler.get(facts, 16))),
            compiler.fetch("GetCompilerSupportedOptions", compiler.handle).decode().rstrip("\0"),
            [
                n
                for n in names
                if compiler.call("vclGetCompilerIsOptionSupported", compiler.handle, n, 0) % 2**32 == 0
            ],
        ]
    assert "NPU_BATCH_MODE" in expected[2]
    assert on_npu(ask_the_driver, names).value == expected


def time_inferences(blob, count):
    request, times_us = imported(blob).create_infer_request(), []
    for _ in range(count):
        start_s = time.perf_counter()
        output = request.infer([normal(*request.get_input_tensor().shape)])[0]
        times_us.append((time.perf_counter() - start_s) * 1e6)
    return min(times_us), bool(output.any())


def test_a_request_takes_its_simulated_time_and_leaves_the_report_of_run(on_npu, report_of):
    ended = on_npu(time_inferences, "tiny-cnn.4000.profiled.blob", 3, options=SLOW)
    (report,) = ended.reports.values()
    expected = report_of("tiny-cnn.4000.profiled.blob", *SLOW_CLOCKS)
    assert (report["latency_us"], report["layers"]) == (expected["latency_us"], expected["layers"])
    latency_us = expected["latency_us"]["end_to_end"]
    assert report["application"]["inferences"] == 3
    assert report["application"]["latency_us"]["mean"] == pytest.approx(latency_us, abs=0.01)

    fastest_us, has_values = ended.value
    assert fastest_us > latency_us
    assert not has_values


def start_together(blobs):
    models = {blob: imported(blob) for blob in blobs}
    requests = [models[blob].create_infer_request() for blob in blobs]
    for request in requests:
        request.start_async()
    for request in requests:
        request.wait()


@pytest.mark.parametrize(("blob", "requests"), [("tiny-cnn.4000.blob", 3), ("tiny-cnn.4000.tiles2.blob", 6)])
def test_requests_in_flight_share_the_chip_as_in_run(on_npu, report_of, blob, requests):
    (report,) = on_npu(start_together, [blob] * requests, options=SLOW_DDR).reports.values()
    expected = report_of(blob, *SLOW_DDR[1:], "--requests", requests)
    assert (report["requests"], report["latency_us"]) == (requests, expected["latency_us"])
    # The last of them waits for all the others, as each does in a steady state.
    mean_us = expected["latency_spread_us"]["mean"]["end_to_end"]
    assert report["application"]["latency_us"]["most"] == pytest.approx(mean_us, rel=0.15)


def test_models_side_by_side_slow_each_other(on_npu):
    blobs = ["tiny-cnn.4000.tiles2.blob", "long-chain.4000.blob"]
    reports = on_npu(start_together, blobs, options=SLOW_DDR).reports.values()
    alone_us = [report["latency_us"]["end_to_end"] for report in reports]
    together_us = [report["application"]["latency_us"]["most"] for report in reports]
    assert all(1.005 * alone < together for alone, together in zip(alone_us, together_us, strict=True))
    assert max(together_us) > 1.2 * max(alone_us)
    assert max(together_us) < 1.1 * sum(alone_us)  # no worse than one after the other


def fill_slices():
    core = ov.Core()
    request = core.import_model((TRACES / "tiny-cnn.4000.blob").read_bytes(), "NPU").create_infer_request()
    _, *sizes = request.get_output_tensor().shape
    whole = core.get_default_context("NPU").create_host_tensor(ov.Type.f16, ov.Shape([3, *sizes]))
    for row in range(3):
        request.set_output_tensor(ov.Tensor(whole.data[row : row + 1], shared_memory=True))
        request.start_async()
        request.wait()


def test_requests_that_fill_one_tensor_in_turn_are_no_batch(on_npu):
    (report,) = on_npu(fill_slices, options=["--timing-only"]).reports.values()
    assert (report["application"]["inferences"], report["requests"]) == (3, 1)


def order_of_completion():
    blob = "tiny-cnn.4000.blob"  # no two fit side by side
    priorities, order = ["MEDIUM", "LOW", "MEDIUM", "HIGH"], []
    requests = [imported(blob, MODEL_PRIORITY=priority).create_infer_request() for priority in priorities]
    for number, request in enumerate(requests):
        request.set_callback(order.append, number)
    for request in requests:
        request.start_async()
        time.sleep(0.02)  # each is submitted by a thread of its own
    for request in requests:
        request.wait()
    return order


def test_priority_orders_those_that_wait(on_npu):
    ended = on_npu(order_of_completion, options=SLOW_DDR)
    assert ended.value == [0, 3, 2, 1]


def time_new_shapes():
    model = ov.compile_model(bounded_softmax(), "NPU", {"NPU_COMPILATION_MODE": "DefaultHW"})
    for length in range(1, 9):
        model(normal(1, length, 64))


def test_it_says_when_it_cannot_keep_up(on_npu):
    ended = on_npu(time_new_shapes, options=["--timing-only"])  # each needs a simulation of its own
    assert "could not keep up" in ended.stderr
    assert ended.reports["softmax"]["application"]["late"] > 0


def time_shapes():
    model = ov.compile_model(bounded_softmax(), "NPU", {"NPU_COMPILATION_MODE": "DefaultHW"})
    return [model(normal(1, length, 64))[0].shape for length in (1, 512)]


def test_time_follows_a_dynamic_shape(on_npu):
    ended = on_npu(time_shapes, options=SLOW)
    assert ended.value == 2 * [[1, 512, 64]]
    report = ended.reports["softmax"]
    seen_us = report["application"]["latency_us"]
    assert seen_us["least"] < seen_us["most"] == pytest.approx(report["latency_us"]["end_to_end"], abs=0.01)


def profile(blob):
    request = imported(blob, PERF_COUNT=True).create_infer_request()
    request.infer()
    return [(row.node_name, row.node_type, row.real_time.microseconds) for row in request.profiling_info]


@pytest.mark.parametrize("blob", ["tiny-cnn.4000.profiled.blob", "tiny-cnn.4000.blob"])
def test_the_profile_has_the_simulated_time_of_each_layer(on_npu, report_of, blob):
    layers = report_of(blob, *SLOW_CLOCKS)["layers"]
    expected = [[layer["name"], layer["type"], int(layer["latency_us"])] for layer in layers]
    assert on_npu(profile, blob, options=SLOW).value == expected
