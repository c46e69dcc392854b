"""Drives the page of `vpu-sim sweep --html` in Chromium, and holds it against the sweep's rows."""

import json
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


def on_front(rows, cost, latency):
    pairs = [(row[cost], row[latency]) for row in rows]
    return [a for a in pairs if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in pairs)]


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


def test_one_point_no_good_point_and_text_values(visit):
    page, _ = visit(BLOBS[0])
    expect(page.locator("#pareto circle")).to_have_count(1)
    page, _ = visit(BLOBS[1], "--vary", "tiles=1")
    expect(page.locator("#failures li")).to_have_count(1)
    page, _ = visit(BLOBS[0], "--vary", "name=</script><b>,plain")
    expect(page.locator("#points tbody tr").first).to_contain_text("</script><b>")
