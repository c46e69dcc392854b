"""Chips with more tiles or CMX than a real descriptor can name, other MAC arrays, and the later platforms."""

import json
import random

import pytest
import reference_networks as networks
from blob_edits import TRACES
from onnx_cases import compile_case, device_us, succeeds, worst_error, write_case
from test_random_graphs import RandomGraph

LARGEST = ["--set=tiles=16", "--set=cmx.size_kib=16384"]
WHOLE_CHIP = "--disable=try-smaller-chips"


def large_layers(g):
    """A tile's 4 MB of activations and 3 MB of weights lie beyond 2 MiB, and so far apart do halos."""
    x = g.Relu(g.conv(g.input((1, 16, 256, 256)), 16, 64, 3))
    x = g.Add(g.Tanh(x), g.conv(x, 64, 64, 1))
    x = g.conv(g.MaxPool(x, kernel_shape=[8, 8], strides=[8, 8]), 64, 512, 3, 2)
    g.output("y", g.conv(x, 512, 512, 3, 2))


def wide_window(g):
    """With a row on each of 16 tiles, ten neighbours need it, each at another address."""
    x = g.conv(g.input((1, 16, 16, 40)), 16, 16, 3)
    g.output("y", g.conv(g.Relu(x), 16, 16, 11))


def inspection(vpu_sim, blob):
    return json.loads(succeeds(vpu_sim("inspect", blob, "--json", "-")))


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    return write_case(networks.resnet18, tmp_path_factory.mktemp("resnet"))


@pytest.mark.parametrize(
    "seed", [*range(36), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(36, 500))]
)
def test_random_graph_matches_onnx_runtime(vpu_sim, tmp_path, seed):
    dice = random.Random(f"chip {seed}")
    quantised = seed % 3 == 2
    case = write_case(lambda g: RandomGraph(g, dice), tmp_path, quantised, per_channel=dice.random() < 0.5)
    chip = [
        f"--config={dice.choice(('4000', '5010', '5020'))}",
        f"--set=tiles={dice.randint(1, 16)}",
        f"--set=cmx.size_kib={dice.choice((384, 2048, 3000, 16384))}",
        f"--set=barrier.per_tile={dice.choice((1, 4, 16))}",
        *(f"--set=dpu.array.{side}={dice.choice((1, 3, 4, 16))}" for side in ("width", "height")),
        f"--set=dpu.array.channels={dice.choice((8, 16, 24, 64))}",
    ]
    options = [f"--management={dice.choice(('partial', 'full'))}"]
    tolerance = max(3e-2, 2**0.5 * case.quantisation_error) if quantised else 3e-3
    assert worst_error(vpu_sim, case, options, chip) <= tolerance, " ".join([*options, *chip])


@pytest.mark.parametrize("tiles", [1, 2])
def test_tensors_beyond_the_real_window(vpu_sim, tmp_path, tiles):
    case, chip = write_case(large_layers, tmp_path), [f"--set=tiles={tiles}", "--set=cmx.size_kib=16384"]
    assert worst_error(vpu_sim, case, [WHOLE_CHIP], chip) <= 3e-3
    refused = vpu_sim("run", case.model.with_suffix(".blob"), "--set=cmx.size_kib=4096")
    assert refused.returncode == 2
    assert "recompile it for less CMX" in refused.stderr


@pytest.mark.parametrize("management", ["partial", "full"])
def test_more_halos_than_a_real_variant_holds(vpu_sim, tmp_path, management):
    case = write_case(wide_window, tmp_path)
    assert worst_error(vpu_sim, case, [f"--management={management}", WHOLE_CHIP], LARGEST) <= 3e-3
    tasks = inspection(vpu_sim, case.model.with_suffix(".blob"))["tasks"]
    assert max(len(task.get("halos", ())) for task in tasks) > 6


@pytest.mark.parametrize(("height", "width", "stride"), [(2, 5, 2), (5, 2, 2), (12, 30, 12)])
def test_stride_that_leaves_one_output(vpu_sim, tmp_path, height, width, stride):
    def layer(g):
        g.output("y", g.conv(g.input((1, 64, height, width)), 64, 272, 1, stride))

    assert worst_error(vpu_sim, write_case(layer, tmp_path), chip=["--config=5010", "--set=tiles=1"]) <= 3e-3


def test_largest_chip_in_every_report(vpu_sim, resnet, tmp_path):
    assert worst_error(vpu_sim, resnet, [WHOLE_CHIP], LARGEST) <= 3e-3
    blob = resnet.model.with_suffix(".blob")
    assert "wide descriptors" in inspection(vpu_sim, blob)["versions"]
    files = {option: tmp_path / f"run.{option}" for option in ("perfetto", "vcd", "html")}
    succeeds(vpu_sim("run", blob, *LARGEST, *(f"--{option}={path}" for option, path in files.items())))
    for option, last_tile in {"perfetto": b"Cluster (15)", "vcd": b"tile_15", "html": b"DPU 15"}.items():
        assert last_tile in files[option].read_bytes()
    succeeds(vpu_sim("weights", blob, *LARGEST))


@pytest.mark.parametrize("platform", ["4000", "5010", "5020"])
def test_real_chip_gets_real_descriptors(vpu_sim, resnet, platform):
    blob = compile_case(vpu_sim, resnet, f"--config={platform}")
    found = inspection(vpu_sim, blob)
    assert found["platform"] == platform
    assert "wide descriptors" not in found["versions"]
    assert device_us(vpu_sim, blob) > 0


def test_sweep_recompiles_for_each_chip(vpu_sim, tmp_path):
    def layers(g):
        x = g.conv(g.input((1, 16, 64, 64)), 16, 128, 3)
        for _ in range(4):
            x = g.conv(x, 128, 128, 3)
        g.output("y", g.conv(x, 128, 16, 1))

    model = write_case(layers, tmp_path).model
    vary = ["--vary=tiles=4,16", "--vary=dpu.array.channels=16,512"]
    rows = json.loads(succeeds(vpu_sim("sweep", model, "--config=5010", *vary, "--json", "-")))["rows"]
    few, few_and_idle, many, many_and_idle = (row["device_us"] for row in rows)
    assert many < few / 2
    assert few_and_idle > 2 * few
    assert many_and_idle > 2 * many


def test_one_chip_runs_wide_and_real_blobs_in_turn(vpu_sim, tmp_path):
    blobs = {
        "wide": compile_case(vpu_sim, write_case(wide_window, tmp_path), *LARGEST),
        "real": TRACES / "tiny-cnn.4000.blob",
    }
    models = {name: {"blob": str(blob), "arrivals": "closed", "in_flight": 1} for name, blob in blobs.items()}
    scenario = tmp_path / "both.yaml"
    scenario.write_text(
        json.dumps({"format": 1, "duration_ms": 5, "devices": {"npu": {"config": 4000}}, "models": models})
    )
    report = json.loads(succeeds(vpu_sim("deploy", scenario, *LARGEST, "--json", "-")))
    (pe,) = report["pes"]
    assert pe["tiles"] == 16
    assert pe["switches"] > 10


def test_package_for_a_later_platform(vpu_sim, tmp_path):
    package = tmp_path / "model.vpkg"
    model = write_case(wide_window, tmp_path).model
    succeeds(vpu_sim("compile", model, "-o", package, "--config=5010", "--set=tiles=9"))
    chip = json.loads(succeeds(vpu_sim("run", package, "--json", "-")))["chip"]
    assert (chip["name"], chip["tiles"]) == ("Core Ultra 9 386H", 9)
