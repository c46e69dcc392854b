"""`vpu-sim cost`, and how close it comes to silicon."""

import csv
import io

import numpy as np
import pytest

CONVOLUTION = {
    "arch": "4000",
    "op": "CONV",
    "in_shape": "1x256x32x32",
    "out_shape": "1x64x32x32",
    "in_dtype": "ui8",
    "kernel": "3x3",
    "pad_tblr": "1 1 1 1",
    "mpe_mode": "CUBOID_8x16",
}
TRANSFER = {"arch": "4000", "src_mem": "CMX", "dst_mem": "CMX", "bytes": "1000000", "fabric_mhz": "1000"}


def table_of(*rows):
    return "\n".join([",".join(rows[0]), *(",".join(row.values()) for row in rows)]) + "\n"


@pytest.fixture
def cost(vpu_sim):
    def run(source, *options):
        if isinstance(source, str):
            result = vpu_sim("cost", "-", *options, input=source)
        else:
            result = vpu_sim("cost", source, *options)
        assert (result.returncode, result.stderr) == (0, "")
        return list(csv.DictReader(io.StringIO(result.stdout)))

    return run


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def error_percentiles(rows, predicted, measured):
    return np.percentile(abs(column(rows, predicted) / column(rows, measured) - 1), [50, 90])


def test_each_row_runs_on_its_platform_unless_a_config_is_chosen(cost):
    table = table_of(CONVOLUTION, CONVOLUTION | {"arch": "5010"})
    rows = cost(table)
    assert list(rows[0]) == [*CONVOLUTION, "predicted_cycles", "bound"]
    assert rows[0]["bound"] == "MACs"
    assert column(rows, "predicted_cycles") == pytest.approx([73728, 36864], rel=0.03)
    chosen = cost(table, "--config", "5010")
    assert [row["predicted_cycles"] for row in chosen] == [rows[1]["predicted_cycles"]] * 2
    halved = cost(table, "--set", "dpu.int8_macs=1024")
    assert column(halved, "predicted_cycles") == pytest.approx([147456] * 2, rel=0.01)


def test_a_transfer_follows_its_fabric_clock(cost):
    fast, slow = column(cost(table_of(TRANSFER, TRANSFER | {"fabric_mhz": "500"})), "predicted_us")
    assert fast == pytest.approx(1000 / 64, rel=0.05)
    assert slow == pytest.approx(2 * fast, rel=0.01)


@pytest.mark.parametrize("row", [CONVOLUTION, TRANSFER])
def test_costing_a_result_again_changes_nothing(vpu_sim, row):
    first = vpu_sim("cost", "-", input=table_of(row), check=True).stdout
    assert vpu_sim("cost", "-", input=first, check=True).stdout == first


def test_cells_are_read_as_people_type_them(cost):
    typed = CONVOLUTION | {"op": "conv", "in_shape": "1 X 256 X 32 X 32", "in_dtype": "U8", "kernel": "3*3"}
    plain, loose = column(cost(table_of(CONVOLUTION, typed)), "predicted_cycles")
    assert plain == loose


@pytest.mark.parametrize(
    ("row", "name", "value"),
    [
        (CONVOLUTION, "arch", "6010"),
        (CONVOLUTION, "op", "LSTM"),
        (CONVOLUTION, "in_shape", "256x32x32"),
        (CONVOLUTION, "in_shape", "1x256x32x32x2"),
        (CONVOLUTION, "in_shape", "2x256x32x32"),
        (CONVOLUTION, "out_shape", "1x64x0x32"),
        (CONVOLUTION, "out_shape", "1x64x99999999999x32"),
        (CONVOLUTION, "kernel", "3x-3"),
        (CONVOLUTION, "mpe_mode", ""),
        (CONVOLUTION, "weight_sparsity", "50"),
        (TRANSFER, "src_mem", "L2"),
        (TRANSFER, "bytes", "-1"),
        (TRANSFER, "fabric_mhz", "0"),
    ],
)
def test_a_bad_cell_is_refused_with_its_line_and_column(vpu_sim, tmp_path, row, name, value):
    path = tmp_path / "rows.csv"
    path.write_text(table_of(row | {name: value}))
    result = vpu_sim("cost", path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "rows.csv:2" in result.stderr
    assert name in result.stderr


def test_another_kind_of_table_is_refused(vpu_sim):
    result = vpu_sim("cost", "-", input="name,age\nAda,36\n")
    assert result.returncode == 2
    assert "in_shape" in result.stderr


@pytest.mark.parametrize("arch", ["3720", "4000"])
def test_variants_are_close_to_the_profiled_inferences(cost, silicon, arch):
    rows = [row for row in cost(silicon / "timelines.csv") if row["arch"] == arch]
    variants = [row for row in rows if row["predicted_cycles"]]
    assert variants == [row for row in rows if row["engine"] == "DPU"]
    assert error_percentiles(variants, "predicted_cycles", "cycles")[0] <= 0.06


def test_a_platform_may_be_written_as_any_number(cost):
    rows = cost(table_of(*(TRANSFER | {"arch": arch} for arch in ["4000", "4000.0", "4E+03", "3720.0"])))
    times = column(rows, "predicted_us")
    assert times[0] == times[1] == times[2] != times[3]


@pytest.mark.parametrize("heading", ["bytes", "fabric_mhz", "duration_us"])
def test_a_point_that_may_mark_thousands_is_refused(vpu_sim, heading):
    table = table_of(TRANSFER | {"driver": "32.1", heading: "65.000"}).replace(",", ";")
    result = vpu_sim("cost", "-", input=table)
    assert (result.returncode, result.stdout) == (2, "")
    assert f"standard input:2: column '{heading}' is ambiguous as '65.000'" in result.stderr
