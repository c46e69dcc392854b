"""Drives the page of `vpu-sim sweep --html` in Chromium, and holds it against the sweep's rows."""

import json
import operator
import shutil

import pytest
from blob_edits import TRACES
from playwright.sync_api import expect, sync_playwright

BLOBS = (TRACES / "tiny-cnn.4000.blob", TRACES / "tiny-cnn.4000.tiles2.blob")
GRID = ("--vary", "tiles=1,2,6", "--vary", "ddr.bandwidth_gb_s=2:64:x2")


@pytest.fixture
def visit(vpu_sim, tmp_path):
    """Gives the page and the rows of a sweep. Any console message fails the test."""
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("there is no chromium: run scripts/setup")
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))

        def sweep(*arguments):
            path = tmp_path / "page.html"
            result = vpu_sim("sweep", *arguments, "--html", path, "--json", "-")
            page.goto(path.as_uri())
            return page, json.loads(result.stdout)["rows"]

        yield sweep
    assert faults == []


def on_front(rows, *figures):
    costs = [[row[figure] for figure in figures] for row in rows]
    return [a for a in costs if not any(b != a and all(map(operator.le, b, a)) for b in costs)]


def test_the_front_follows_the_chosen_cost_and_input(visit):
    page, rows = visit(*BLOBS, *GRID)
    good = [row for row in rows if not row["error"]]
    assert 0 < len(good) < len(rows)
    expect(page.locator("#points tbody tr")).to_have_count(len(rows))
    expect(page.locator("#failures")).to_contain_text("recompile")
    expect(page.locator("#keys .plot")).to_have_count(2)

    for subset, chosen in (
        ("All inputs", good),
        (str(BLOBS[1]), [row for row in good if "tiles2" in row["input"]]),
    ):
        page.get_by_label("Input", exact=True).select_option(subset)
        for title, cost in (
            ("Energy (mJ)", "energy_uj"),
            ("Area (mm²)", "area_mm2"),
            ("MACs per cycle", "macs_per_cycle"),
            ("DDR bandwidth (GB/s)", "ddr_bandwidth_gb_s"),
            ("DDR traffic (MB)", "ddr_traffic_bytes"),
        ):
            page.get_by_label("Cost", exact=True).select_option(title)
            expect(page.locator("#pareto circle")).to_have_count(len(chosen))
            expect(page.locator("#pareto circle[r='6']")).to_have_count(
                len(on_front(chosen, cost, "device_us"))
            )

    page.locator("#points tbody tr").last.click()
    expect(page.locator("#pareto circle.selected")).to_have_count(1)


def test_each_input_has_a_front_over_latency_energy_and_area(visit):
    grid = ("--vary=power.clock_share=0.2:1:0.2", "--vary=dpu.int8_macs=512:8192:x4", "--vary=tiles=4,6")
    page, rows = visit(*BLOBS, *grid, "--goal=area_mm2,energy_uj", "--budget=area_mm2=6")
    expect(page.locator("#trade circle")).to_have_count(len(rows))
    for blob, colour in zip(BLOBS, ("blue", "amber"), strict=True):
        front = on_front(
            [row for row in rows if row["input"] == str(blob)], "device_us", "energy_uj", "area_mm2"
        )
        assert 1 < len(front) < len(rows) / 2
        expect(page.locator(f"#trade circle[fill='var(--{colour})']")).to_have_count(len(front))
        expect(page.locator("#trade .legend")).to_contain_text(f"On the front: {blob}")
    expect(page.locator("#best tbody tr")).to_have_count(1)


def test_one_point_no_good_point_and_text_values(visit):
    page, _ = visit(BLOBS[0])
    expect(page.locator("#pareto circle")).to_have_count(1)
    page, _ = visit(BLOBS[1], "--vary", "tiles=1")
    expect(page.locator("#failures li")).to_have_count(1)
    page, _ = visit(BLOBS[0], "--vary", "name=</script><b>,plain")
    expect(page.locator("#points tbody tr").first).to_contain_text("</script><b>")
