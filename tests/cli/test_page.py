"""Drives the page of `vpu-sim run --html` in Chromium, and holds it against the JSON report."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from blob_edits import TRACES, BlobFile
from playwright.sync_api import expect, sync_playwright

TINY = TRACES / "tiny-cnn.4000.profiled.blob"
CHAIN = TRACES / "long-chain.4000.blob"
ROWS = "#layers tbody tr"
NAMES = f"{ROWS} td:nth-child(2)"
TRACKS = "#timeline .tracks"

# Where the timeline has the full blue of DPU work, once the pending frame is painted.
LIT_PIXELS = """async (canvas) => {
  await new Promise(requestAnimationFrame);
  const blue = getComputedStyle(canvas).getPropertyValue("--blue").trim();
  const rgb = [1, 3, 5].map((at) => parseInt(blue.slice(at, at + 2), 16));
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const lit = [];
  for (let at = 0; at < data.length; at += 4) {
    if (rgb.every((value, channel) => data[at + channel] === value)) lit.push(at / 4);
  }
  const last = lit.at(-1);
  return { count: lit.length, x: last % width, y: Math.floor(last / width) };
}"""

# The share of each of the three plots at the foot of the timeline that is filled.
PLOT_FILLS = """async (canvas) => {
  await new Promise(requestAnimationFrame);
  const [left, height, gap] = [120, 40, 9];
  const blueOf = (name) => parseInt(getComputedStyle(canvas).getPropertyValue(name).trim().slice(5, 7), 16);
  return ["--amber", "--teal", "--red"].map((colour, index) => {
    const top = canvas.height - 2 - height - (2 - index) * (height + gap);
    const { data } = canvas.getContext("2d").getImageData(left, top, canvas.width - left, height);
    const [empty, full] = [blueOf("--well"), blueOf(colour)];
    const blues = data.filter((_, at) => at % 4 === 2);
    return blues.reduce((sum, blue) => sum + (empty - blue) / (empty - full), 0) / blues.length;
  });
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("there is no chromium: run scripts/setup")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(vpu_sim, browser, tmp_path):
    """Gives the page and the report of a run. Any console message or further request fails the test."""
    faults = []
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 900})
    context.set_default_timeout(20_000)

    def run(blob, *options, status=0):
        path = tmp_path / "page.html"
        result = vpu_sim("run", blob, *options, "--html", path, "--json", "-")
        assert result.returncode == status, result.stderr
        page = context.new_page()
        page.on(
            "console", lambda message: "willReadFrequently" in message.text or faults.append(message.text)
        )
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        return page, json.loads(result.stdout)

    yield run
    context.close()
    assert faults == []


def lit(page):
    return page.locator(TRACKS).evaluate(LIT_PIXELS)


def view(page):
    text = page.locator("#timeline .range").inner_text().replace(",", "")
    return [float(number) for number in re.findall(r"[\d.]+", text)]


def row_of(page, name):
    return page.locator(ROWS).filter(has=page.get_by_title(name, exact=True)).first


def point_at_dpu_work(page):
    pixel, box = lit(page), page.locator(TRACKS).bounding_box()
    place = box["x"] + pixel["x"] - 2, box["y"] + pixel["y"] - 2
    page.mouse.move(*place)
    return place


@pytest.mark.parametrize("example", ["tiny-cnn.3720", "residual-int8.4000.profiled", "long-chain.5010"])
def test_the_page_shows_the_reports_figures(visit, example):
    page, report = visit(TRACES / f"{example}.blob")
    for level, latency in report["latency_us"].items():
        shown = page.locator(f"#{level} strong").inner_text()
        assert float(shown.replace(",", "")) == pytest.approx(latency, abs=0.051)
    for level, bounds in report["range_us"].items():
        low, _, high = page.locator(f"#{level} .range").inner_text().replace(",", "").split()[:3]
        assert [float(low), float(high)] == pytest.approx(bounds, abs=0.051)
    for item in report["latency_items"]:
        shown = page.locator(f"#{item['level']} li", has_text=item["item"]).locator("b").inner_text()
        assert float(shown.replace(",", "")) == pytest.approx(item["time_us"], abs=0.051)
    by_latency = sorted(report["layers"], key=lambda layer: -layer["latency_us"])
    assert page.locator(NAMES).all_text_contents() == [layer["name"] for layer in by_latency][:200]
    assert page.locator("#notices li").all_text_contents() == report["notices"]
    expect(page.locator("#about")).to_contain_text(report["chip"]["validation"])
    multiplying = [layer for layer in report["layers"] if layer["macs"] and layer["kind"] == "compute"]
    expect(page.locator("#roofline circle")).to_have_count(len(multiplying))
    expect(page.locator("#findings")).to_contain_text("Drivers, OS and framework")
    assert lit(page)["count"] > 0


def test_the_summary_has_energy_power_and_area(visit):
    page, report = visit(TINY)
    card = page.locator("#energy")
    assert float(card.locator("strong").inner_text()) == pytest.approx(
        report["energy_uj"]["total"], abs=0.051
    )
    expect(card).to_contain_text(f"{report['power_w']:.2f} W")
    expect(card).to_contain_text(f"{report['area_mm2']:.1f} mm²")


def test_the_plots_are_painted_and_add_up_to_the_reports_figures(visit):
    page, report = visit(CHAIN)
    device_us, peak_gb_s = report["latency_us"]["device"], report["chip"]["ddr_bandwidth_gb_s"]
    ddr, cmx, power = page.locator(TRACKS).evaluate(PLOT_FILLS)
    moved_bytes = ddr * peak_gb_s * 1e3 * view(page)[1]
    assert moved_bytes == pytest.approx(sum(layer["ddr_bytes"] for layer in report["layers"]), rel=0.1)
    assert 0 < cmx < 0.5
    assert 0.2 < power < 1

    page.locator(TRACKS).focus()
    for _ in range(len(report["engines"]) + 5):
        page.keyboard.press("ArrowDown")
    expect(page.locator(".tooltip h3")).to_contain_text("Power")
    watts = float(page.locator(".tooltip dd").first.inner_text().split()[0])
    assert 0 < watts < 5 * report["energy_uj"]["total"] / device_us
    for title, unit in (("CMX", "B"), ("DDR bandwidth", "GB/s")):
        page.keyboard.press("ArrowUp")
        expect(page.locator(".tooltip h3")).to_contain_text(title)
        expect(page.locator(".tooltip dd").first).to_contain_text(unit)


def test_sums_pick_out_their_tasks_and_no_name_is_cut(visit, corpus):
    page, report = visit(corpus / "nets/minilm-int8-timing/4000.profiled.blob")
    everything = lit(page)["count"]
    for card in ("modules", "types"):
        names = page.locator(f"#{card} td:first-child")
        assert names.all_text_contents() == [
            total["name"] for total in sorted(report[card], key=lambda total: -total["latency_us"])
        ]
    page.locator("#modules").get_by_title("m.encoder.layer.2", exact=True).click()
    assert 0.1 * everything < lit(page)["count"] < 0.25 * everything  # one of six
    page.locator("#types").get_by_title("MatMul", exact=True).click()
    assert 0.3 * everything < lit(page)["count"] < everything
    page.keyboard.press("Escape")
    assert lit(page)["count"] == everything

    assert max(len(name) for name in page.locator(NAMES).all_text_contents()) > 70
    count_cut = "(cells) => cells.filter((cell) => cell.scrollWidth > cell.clientWidth).length"
    assert page.locator("td, td > div, #findings button").evaluate_all(count_cut) == 0
    changes = [f"Try: {remedy['change']}" for finding in report["findings"] for remedy in finding["remedies"]]
    assert page.locator(".remedy").all_text_contents() == changes != []


def test_the_table_sorts_and_filters(visit):
    page, report = visit(TINY)
    in_order = [layer["name"] for layer in report["layers"]]
    heading = page.get_by_role("button", name="#")
    heading.click()
    assert page.locator(NAMES).all_text_contents() == in_order[::-1]
    heading.click()
    assert page.locator(NAMES).all_text_contents() == in_order
    page.get_by_label("Filter layers").fill("CONV2")
    assert page.locator(NAMES).all_text_contents() == [name for name in in_order if "conv2" in name] != []


def test_selecting_a_row_highlights_its_tasks_alone(visit):
    page, report = visit(TINY)
    everything = lit(page)["count"]
    name = max(report["layers"], key=lambda layer: layer["dpu_us"])["name"]
    row_of(page, name).click()
    assert 0 < lit(page)["count"] < everything
    expect(page.locator("#roofline .selected")).to_have_count(1)

    page.get_by_role("button", name="Zoom to its tasks").click()
    point_at_dpu_work(page)
    expect(page.locator(".tooltip h3")).to_have_text(name)
    expect(page.locator(".tooltip")).to_contain_text(re.compile(r"DPU \d"))

    page.keyboard.press("Escape")
    page.keyboard.press("0")
    assert lit(page)["count"] == everything


def test_every_view_selects(visit):
    page, _ = visit(TINY)
    everything = lit(page)["count"]
    selected = page.locator(f"{ROWS}[aria-selected=true] td:nth-child(2)")

    def check(name):
        expect(selected).to_have_text(name)
        assert lit(page)["count"] < everything
        page.get_by_role("button", name="Clear").click()
        expect(selected).to_have_count(0)

    place = point_at_dpu_work(page)
    name = page.locator(".tooltip h3").inner_text()
    page.mouse.click(*place)
    check(name)

    circle = page.locator("#roofline circle").last
    circle.scroll_into_view_if_needed()
    circle.hover()
    name = page.locator(".tooltip h3").text_content()
    circle.click()
    check(name)

    page.locator("#findings summary").click()
    button = page.locator("#findings button").first
    button.click()
    check(button.get_attribute("title"))


def test_the_critical_path_button_dims_the_rest(visit):
    page, _ = visit(TINY)
    everything = lit(page)["count"]
    page.get_by_role("button", name="Critical path").click()
    assert 0 < lit(page)["count"] < everything / 2  # one of four tiles


def test_the_mouse_zooms_and_pans(visit):
    page, report = visit(CHAIN)
    whole = view(page)
    assert whole[0] == 0
    assert whole[1] >= report["latency_us"]["device"] - 0.05

    def drag(selector, start, end):
        box = page.locator(selector).bounding_box()
        page.mouse.move(box["x"] + start * box["width"], box["y"] + 10)
        page.mouse.down()
        page.mouse.move(box["x"] + end * box["width"], box["y"] + 10, steps=2)
        page.mouse.up()
        return view(page)

    start, end = drag("#timeline .overview", 0.4, 0.6)
    assert 0 < start < whole[1] / 2 < end < whole[1]
    later = drag(TRACKS, 0.7, 0.5)
    assert later[0] > start
    assert later[1] - later[0] == pytest.approx(end - start, abs=0.21)
    before = page.locator("#timeline .range").inner_text()
    page.mouse.wheel(0, -100)
    expect(page.locator("#timeline .range")).not_to_have_text(before)
    assert later[0] < view(page)[0] < view(page)[1] < later[1]
    page.get_by_role("button", name="Fit").click()
    assert view(page) == whole


def test_the_keyboard_is_enough(visit):
    page, report = visit(CHAIN)
    length = view(page)[1]
    page.locator(TRACKS).focus()
    page.keyboard.press("+")
    assert view(page) == pytest.approx([0.25 * length, 0.75 * length], abs=0.1)
    page.keyboard.press("ArrowRight")
    assert view(page) == pytest.approx([0.35 * length, 0.85 * length], abs=0.1)
    for key in ("ArrowDown", ".", "Enter"):
        page.keyboard.press(key)
    assert page.locator("#selection b").inner_text() in [layer["name"] for layer in report["layers"]]

    page.locator("#layers").get_by_role("button", name="Type").focus()
    for key in ("Escape", "Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#selection b")).to_have_text(page.locator(NAMES).nth(1).inner_text())


def test_a_narrow_dark_window_needs_no_sideways_scrolling(visit):
    page, _ = visit(TINY)
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.locator(ROWS).first.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.keyboard.press("Escape")
    assert lit(page)["count"] > 0


def test_names_stay_text(visit, tmp_path):
    names = {
        b"conv2/WithoutBiases": (b"</script><img src>\xff", r"</script><img src>\xff"),
        b"conv3/WithoutBiases": (b"<!--<script \"'{}&lt", "<!--<script \"'{}&lt"),
    }
    data = TINY.read_bytes()
    for old, (new, _) in names.items():
        assert len(old) == len(new)
        data = data.replace(old, new)
    blob = tmp_path / os.fsdecode(b"<img src>\xff.blob")
    blob.write_bytes(data)
    page, _ = visit(blob)
    expect(page.locator("h1")).to_have_text("<img src>\\xff.blob")
    for _, shown in names.values():
        row_of(page, shown).click()
        expect(page.locator("#selection b")).to_have_text(shown)
    expect(page.locator("img")).to_have_count(0)


def test_a_stalled_run_explains_itself(visit, tmp_path):
    blob = BlobFile("tiny-cnn.4000")
    blob.set(blob.dma(1, "link"), 0)
    page, report = visit(blob.save(tmp_path), status=1)
    assert page.locator("#stall li").all_text_contents() == report["stall"] != []
    expect(page.locator("#device h2")).to_have_text("Time until the stall")
    expect(page.locator("#throughput")).to_have_count(0)


def test_a_long_run_adds_rows_as_they_are_needed(visit, tmp_path):
    blob = tmp_path / "long.blob"
    script = TRACES.parent / "scripts" / "synthetic_blob.py"
    subprocess.run([sys.executable, script, "--tasks", "20000", "-o", blob], check=True)
    page, report = visit(blob)
    assert len(report["layers"]) > 2000
    expect(page.locator(ROWS)).to_have_count(200)
    page.locator("#layers .table > button").click()
    expect(page.locator(ROWS)).to_have_count(400)
    page.locator(TRACKS).focus()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(f"{ROWS}[aria-selected=true]")).to_contain_text(
        page.locator("#selection b").inner_text()
    )


def test_the_same_run_gives_the_same_page(vpu_sim):
    first, second = (vpu_sim("run", TINY, "--html", "-").stdout for _ in range(2))
    assert first.startswith("<!doctype html>")
    assert first == second
