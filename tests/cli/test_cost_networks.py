"""`vpu-sim cost` on rows of whole networks."""

import csv
import io
import json
import statistics
from pathlib import Path

import pytest

TRACES = Path(__file__).resolve().parents[2] / "traces"
ROW = {"blob": "tiny-cnn.4000.blob", "metric": "latency", "unit": "us"}
# The clocks are up after a few of this network's inferences.
QUICK_RAMP = ["--set=power.ramp_delay_ms=0.1", "--set=power.ramp_ms=0.5", "--set=power.idle_clock_share=0.3"]


def table_of(*rows):
    table = io.StringIO()
    writer = csv.DictWriter(table, list({column: None for row in rows for column in row}))
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue()


@pytest.fixture
def cost(vpu_sim):
    return lambda rows, *options: vpu_sim("cost", "-", "--blobs", TRACES, *options, input=table_of(*rows))


@pytest.fixture
def predicted(cost):
    def figures(rows, *options):
        result = cost(rows, *options)
        assert (result.returncode, result.stderr) == (0, "")
        return [float(row["predicted"]) for row in csv.DictReader(io.StringIO(result.stdout))]

    return figures


@pytest.fixture
def report(vpu_sim):
    return lambda *options: json.loads(
        vpu_sim("run", TRACES / ROW["blob"], "--json=-", *options, check=True).stdout
    )


def test_a_row_gets_the_figure_and_the_range_of_run(cost, report):
    described = ROW | {"cpu": "Core Ultra 7 258V", "harness": "python", "unit": "ms", "note": "kept"}
    [row] = csv.DictReader(io.StringIO(cost([described]).stdout))
    assert list(row) == [*described, "predicted", "predicted_low", "predicted_high"]
    run = report("--config=core-ultra-7-258v", "--harness=python")
    expected_us = [run["latency_us"]["end_to_end"], *run["range_us"]["end_to_end"]]
    assert [1e3 * float(cell) for cell in list(row.values())[-3:]] == pytest.approx(expected_us, rel=1e-5)


def test_rows_keep_their_order_and_their_units(predicted, report):
    throughput = ROW | {"metric": "throughput", "unit": "fps"}
    rows = [throughput, ROW | {"metric": "device"}, throughput | {"requests": "2"}, ROW | {"unit": "s"}]
    assert predicted(rows) == pytest.approx(
        [
            report("--requests=8")["throughput_fps"],
            report()["latency_us"]["device"],
            report("--requests=2")["throughput_fps"],
            report()["latency_us"]["end_to_end"] / 1e6,
        ],
        rel=1e-5,
    )


def test_the_published_figure_does_not_move_the_prediction(predicted):
    assert predicted([ROW | {"value": "1", "fidelity": "A", "network": "resnet"}]) == predicted([ROW])


def test_a_short_run_is_sampled_while_the_clocks_rise(predicted, report):
    def nth_us(number):
        return report("--pace=cold", f"--iterations={number}", *QUICK_RAMP)["latency_us"]["end_to_end"]

    samples = [nth_us(number) for number in range(3, 23)]
    assert samples[0] > samples[5] > samples[-1] == report()["latency_us"]["end_to_end"]
    rows = [ROW | {"statistic": text, "warm_ups": "2"} for text in ("mean of 20", "median of 6", "median")]
    expected = [statistics.mean(samples), statistics.median(samples[:6]), samples[-1]]
    assert predicted(rows, *QUICK_RAMP) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("system", "warm_ups"), [("Windows 11", "6"), ("Linux", "10"), ("", "10")])
def test_warm_ups_follow_the_system_unless_they_are_given(predicted, system, warm_ups):
    row = ROW | {"statistic": "mean of 1", "os": system}
    usual, same, fewer = predicted([row, row | {"warm_ups": warm_ups}, row | {"warm_ups": "5"}], *QUICK_RAMP)
    assert usual == same < fewer


@pytest.mark.parametrize("pace", ["cold", "occasional"])
def test_a_row_does_not_depend_on_the_others(predicted, pace):
    rows = [ROW, ROW | {"statistic": "mean of 1000000 runs"}]
    setting = f"--set=power.pace={pace}"
    assert predicted(rows, setting) == [predicted([row], setting)[0] for row in rows]


def test_cells_are_read_as_people_type_them(predicted):
    plain = ROW | {"cpu": "Core Ultra 7 258V", "harness": "python_no_copy", "statistic": "median of 3"}
    typed = plain | {
        "cpu": "Intel(R) Core(TM) Ultra 7 258v",
        "harness": "Python no copy",
        "metric": "Latency",
    }
    first, second = predicted([plain, typed | {"unit": "µs", "statistic": "Median of 3"}])
    assert first == second


def test_an_unknown_cpu_gets_the_default_and_one_notice(cost):
    result = cost([ROW | {"cpu": "Core Ultra 5 226V"}] * 2 + [ROW])
    assert (result.returncode, result.stderr.count("no preset for the CPU 'Core Ultra 5 226V'")) == (0, 1)
    assert len({row["predicted"] for row in csv.DictReader(io.StringIO(result.stdout))}) == 1


def test_a_chosen_config_leaves_other_platforms_empty(cost):
    result = cost([ROW, ROW | {"blob": "tiny-cnn.5010.blob"}], "--config=5010")
    assert [bool(row["predicted"]) for row in csv.DictReader(io.StringIO(result.stdout))] == [False, True]
    assert "not for platform 4000" in result.stderr


def test_what_a_blob_leaves_out_is_said(vpu_sim, cost, corpus):
    blob = corpus / "wrapped/weightless.blob"
    [notice] = json.loads(vpu_sim("inspect", blob, "--json=-", check=True).stdout)["notices"]
    assert f"weightless.blob: {notice}" in cost([ROW | {"blob": blob}]).stderr


def test_blobs_are_found_beside_the_file(vpu_sim, tmp_path):
    (tmp_path / ROW["blob"]).symlink_to(TRACES / ROW["blob"])
    (tmp_path / "rows.csv").write_text(table_of(ROW))
    first = vpu_sim("cost", tmp_path / "rows.csv", check=True).stdout
    (tmp_path / "rows.csv").write_text(first)
    assert vpu_sim("cost", tmp_path / "rows.csv", check=True).stdout == first


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"blob": "missing.blob"}, "missing.blob"),
        ({"metric": "speed"}, "column 'metric'"),
        ({"unit": "fps"}, "column 'unit'"),
        ({"unit": ""}, "'unit'"),
        ({"harness": "java"}, "column 'harness'"),
        ({"statistic": "fastest of 3"}, "column 'statistic'"),
        ({"statistic": "mean of 0"}, "column 'statistic'"),
        ({"statistic": "mean of 2000000"}, "1000000 samples"),
        ({"statistic": "mean of 3", "warm_ups": "-1"}, "column 'warm_ups'"),
        ({"requests": "0"}, "column 'requests'"),
        ({"platform": "3720"}, "compiled for platform 4000, not 3720"),
        ({"cpu": "Core Ultra 7 155H"}, "is for platform 3720"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(cost, cells, cause):
    result = cost([ROW, ROW | cells])
    assert (result.returncode, result.stdout) == (2, "")
    assert ":3: " in result.stderr
    assert cause in result.stderr
