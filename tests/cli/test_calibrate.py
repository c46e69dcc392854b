"""`calibrate`, on measurements that the simulator makes from known parameters."""

import itertools
import json
from functools import partial
from xml.etree import ElementTree

import pytest
import yaml


@pytest.fixture
def calibrate(vpu_sim, tmp_path):
    return partial(vpu_sim, "calibrate", cwd=tmp_path, timeout=300)


@pytest.fixture
def other_chip(vpu_sim, tmp_path):
    """dpu.csv and dma.csv of a 4000 with three other values, and a row of another platform in each."""

    def measure(name, lines, *settings):
        options = [word for setting in settings for word in ("--set", setting)]
        table = vpu_sim("cost", "-", *options, input="\n".join(lines), check=True).stdout
        table = table.replace("predicted_cycles", "cycles").replace("predicted_us", "duration_us")
        (tmp_path / name).write_text(table + table.splitlines()[-1].replace("4000", "3720", 1) + "\n")

    shapes = [f"1x{c}x{side}x{side}" for c, side in itertools.product([16, 64], [2, 4, 8, 16, 32, 56])]
    variants = [f"4000,DWCONV,{shape},{shape},ui8,5x5,CUBOID_16x16" for shape in shapes]
    heading = "arch,op,in_shape,out_shape,in_dtype,kernel,mpe_mode"
    measure("dpu.csv", [heading, *variants], "dpu.fill_cycles=300", "dpu.read.major_share=0.6")
    transfers = [f"4000,CMX,CMX,{4**power}" for power in range(2, 11)]
    measure("dma.csv", ["arch,src_mem,dst_mem,bytes", *transfers], "dma.cmx_to_cmx.bytes_per_cycle=20")


@pytest.mark.usefixtures("other_chip")
def test_it_finds_the_values_that_made_the_rows(calibrate, vpu_sim, tmp_path):
    keys = ["--fit", "dpu.fill_cycles", "--fit", "dpu.read.*_share", "--fit", "dma.*_per_cycle"]
    result = calibrate(
        "dpu.csv", "dma.csv", "--platform=4000", *keys, "--folds", "2", "-o", "mine.yaml", "--plots", "plots"
    )
    assert result.returncode == 0, result.stderr
    assert "cross-validated" in result.stdout
    assert ["all", "12"] in [line.split()[:2] for line in result.stdout.splitlines()]
    assert yaml.safe_load((tmp_path / "mine.yaml").read_text()) == {
        "format": 1,
        "extends": "4000",
        "dpu": {
            "fill_cycles": pytest.approx(300, rel=0.1),
            "read": {
                "major_share": pytest.approx(0.6, rel=0.03),
                "minor_share": pytest.approx(0.6, abs=0.15),
            },
        },
        "dma": {"cmx_to_cmx": {"bytes_per_cycle": pytest.approx(20, rel=0.03)}},
    }
    assert vpu_sim("cost", tmp_path / "dpu.csv", "--config", tmp_path / "mine.yaml").returncode == 0
    for name in ("dpu-4000.svg", "dma-4000.svg"):
        assert "cross-validated" in "".join(ElementTree.parse(tmp_path / "plots" / name).getroot().itertext())


@pytest.mark.usefixtures("other_chip")
def test_a_fit_extends_the_file_that_it_started_from(calibrate, vpu_sim, tmp_path):
    (tmp_path / "base.yaml").write_text("extends: 4000\ndpu: {fill_cycles: 300}\n")
    (tmp_path / "out").mkdir()
    options = ["--config", "base.yaml", "--keep", "dpu.fill_cycles", "--folds", "0"]
    assert calibrate("dpu.csv", *options, "-o", "out/mine.yaml").returncode == 0
    assert "fill_cycles" not in (tmp_path / "out/mine.yaml").read_text()
    assert " fill_cycles: 300 " in vpu_sim("config", tmp_path / "out/mine.yaml").stdout


@pytest.mark.usefixtures("other_chip")
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv"], "missing.csv"),
        (["dpu.csv", "--platform", "5010"], "no row for 5010"),
        ([], "needs files of rows"),
        (["dpu.csv"], "the platforms 3720, 4000; choose one with --platform"),
        (["dpu.csv", "--platform", "4000", "--config", "3720"], "3720"),
        (["dpu.csv", "--platform=4000", "--fit", "dpu.fil_cycles"], "no parameter matches"),
        (["dpu.csv", "--platform=4000", "--fit", "dpu.int8_macs"], "nothing to fit"),
        (["dma.csv", "--platform=4000", "--folds", "50"], "50 folds"),
    ],
)
def test_a_refusal_leaves_the_output_as_it_was(calibrate, tmp_path, arguments, cause):
    (tmp_path / "mine.yaml").write_text("earlier")
    result = calibrate(*arguments, "-o", "mine.yaml")
    assert result.returncode == 2
    assert cause in result.stderr
    assert (tmp_path / "mine.yaml").read_text() == "earlier"


@pytest.fixture
def benchmarks(vpu_sim, corpus, tmp_path):
    """Writes networks.csv for a 4000 with other values, with a row of another platform."""

    def measure(*settings):
        lines = ["Blob;Metric;Value;Unit;Requests", "conv1x1/3720.blob;latency;9;ms;"]
        for network, requests in itertools.product(["conv1x1", "conv-streamed", "dense"], [1, 3]):
            blob = f"{network}/4000.blob"
            options = ["--requests", requests, "--json", "-", *(f"--set={setting}" for setting in settings)]
            report = json.loads(vpu_sim("run", corpus / "ops" / blob, *options, check=True).stdout)
            latency = f"latency;{report['latency_us']['end_to_end'] / 1e3};ms"
            result = latency if requests == 1 else f"Throughput;{report['throughput_fps']};FPS"
            lines.append(f"{blob};{result};{requests}")
        (tmp_path / "networks.csv").write_text("\r\n".join(lines).replace(".0", ",0"), encoding="utf-8-sig")
        return "networks.csv", "--blobs", corpus / "ops"

    return measure


def test_networks_give_the_two_host_sums(calibrate, benchmarks, vpu_sim, tmp_path):
    settings = ["host.job_scheduler.submit_us=200", "host.os.complete_us=100"]
    truth = yaml.safe_load(vpu_sim("config", "4000", *(f"--set={s}" for s in settings)).stdout)
    # The fit is pulled towards its start, so start from values of the test's own, half of the true ones.
    start = tmp_path / "start.yaml"
    start.write_text("extends: 4000\nhost.job_scheduler.submit_us: 100\nhost.os.complete_us: 50\n")
    result = calibrate(*benchmarks(*settings), "--config", start, "--keep", "ddr.*", "-o", "mine.yaml")
    assert result.returncode == 0, result.stderr
    assert "cross-validated" in result.stdout
    assert ["all", "6"] in [line.split()[:2] for line in result.stdout.splitlines()]

    def sums(config):
        names = ("framework", "user_driver", "os", "kernel_driver", "job_scheduler")
        *outer, scheduler = (sum(config["host"][name].values()) for name in names)
        return scheduler, sum(outer) + config["power"]["wake_us"]

    fitted = yaml.safe_load((tmp_path / "mine.yaml").read_text())
    assert "ddr" not in fitted
    assert sums(fitted) == pytest.approx(sums(truth), rel=0.1)


def test_networks_do_not_slow_a_lone_transfer(calibrate, benchmarks, vpu_sim, tmp_path):
    result = calibrate(
        *benchmarks("ddr.npu_share=0.1"),
        "--platform=4000",
        "--fit",
        "ddr.npu_share",
        "--folds=0",
        "-o",
        "mine.yaml",
    )
    assert result.returncode == 0, result.stderr
    assert yaml.safe_load((tmp_path / "mine.yaml").read_text())["ddr"]["npu_share"] < 0.55

    def transfer_us(config):
        table = vpu_sim("cost", "-", "--config", config, input="src_mem,dst_mem,bytes\nDDR,CMX,1000000\n")
        return float(table.stdout.split(",")[-1])

    assert transfer_us(tmp_path / "mine.yaml") == pytest.approx(transfer_us("4000"), rel=0.01)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("missing.blob,latency,1,ms", "missing.blob"),
        ("dense/4000.blob,speed,1,ms", "networks.csv:2: column 'metric'"),
        ("dense/4000.blob,throughput,1,ms", "must be one of fps"),
        ("dense/4000.blob,latency,-1,ms", "positive number"),
        ("dense/4000.blob,latency,1", "has 3 cells"),
        ("dense/4000.blob,latency,0,5,ms", "has 5 cells"),
        ("dense/4000.blob,latency,1,ms", "two networks"),
    ],
)
def test_a_bad_benchmark_row_is_refused(calibrate, corpus, tmp_path, row, cause):
    (tmp_path / "networks.csv").write_text(f"blob,metric,value,unit\n{row}\n")
    result = calibrate("networks.csv", "--blobs", corpus / "ops")
    assert result.returncode == 2
    assert cause in result.stderr
