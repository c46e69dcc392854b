"""`vpu-sim llm` on a tiny decoder, which OpenVINO GenAI and Intel's compiler really compile."""

import csv
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from trace_readers import read_trace_json, read_vcd

import vpu_sim as api
from vpu_sim._llm.genai import DEFAULT_GENAI, genai_folder

LAYERS, WIDTH, INNER_WIDTH, VOCABULARY, CHUNK, CONTEXT = 12, 64, 128, 512, 64, 192
CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": LAYERS,
    "hidden_size": WIDTH,
    "intermediate_size": INNER_WIDTH,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "vocab_size": VOCABULARY,
}
CHUNKED = f"NPUW_LLM_PREFILL_CHUNK_SIZE={CHUNK}"
BUILT = ["--weights=int4-cw", "--max-prompt=128", "--min-response=64", f"--property={CHUNKED}"]
APPLICATION = f"""
import sys
sys.modules["openvino_telemetry"] = None
from pathlib import Path
import numpy as np, openvino as ov, openvino_genai as genai
from vpu_sim._llm.architecture import read_architecture
from vpu_sim._llm.decoder import Decoder, Placeholders
Decoder(read_architecture(Path("config.json")), Placeholders("int4-cw")).save(Path("openvino_model.xml"))
limits = dict(MAX_PROMPT_LEN=128, MIN_RESPONSE_LEN=64, NPUW_LLM_PREFILL_CHUNK_SIZE={CHUNK})
export = dict(EXPORT_BLOB="YES", BLOB_PATH="npuw.blob")
pipeline = genai.LLMPipeline(".", genai.Tokenizer("."), "NPU", **export, **limits)
ones = ov.Tensor(np.ones((1, 100), np.int64))
pipeline.generate(genai.TokenizedInputs(ones, ones), genai.GenerationConfig(max_new_tokens=5, eos_token_id=1))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, vpu_sim_binary):
    monkeypatch.setenv("VPU_SIM_BINARY", str(vpu_sim_binary))
    monkeypatch.chdir(tmp_path)
    Path("tiny").mkdir()
    Path("tiny/config.json").write_text(json.dumps(CONFIG))


@pytest.fixture
def report_of(vpu_sim):
    def run(*arguments):
        done = vpu_sim(*arguments, "--json=-", timeout=600)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def llm(report_of):
    return lambda *options: report_of("llm", "tiny", *BUILT, *options)


@pytest.fixture(scope="module")
def application(vpu_sim, tmp_path_factory):
    """The folder in which a program has generated five tokens after a hundred, and exported its model."""
    folder = tmp_path_factory.mktemp("application")
    (folder / "config.json").write_text(json.dumps(CONFIG))
    command = ["exec", "--timing-only", "--reports=reports", "--", sys.executable, "-c", APPLICATION]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(genai_folder(DEFAULT_GENAI)), *sys.path])}
    done = vpu_sim(*command, cwd=folder, env=variables, timeout=600)
    assert done.returncode == 0, done.stderr
    return folder


def phases_of(report):
    return {phase["name"]: phase for phase in report["phases"]}


def test_the_figures_add_up(llm):
    report = llm("--prompt=100", "--tokens=5")
    prefill, decode = report["phases"]
    assert (report["ttft_ms"], report["tpot_ms"]) == (prefill["time_ms"], decode["time_ms"])
    whole_us = 1e3 * (report["ttft_ms"] + 4 * report["tpot_ms"])
    assert report["latency_us"]["end_to_end"] == pytest.approx(whole_us, abs=3)
    for figure in ("ttft", "tpot"):
        low, high = report["range_ms"][figure]
        assert low < report[f"{figure}_ms"] < high
    for phase in (prefill, decode):
        assert [work for work, time in phase["work_ms"].items() if time == 0] == ["ramp"]
        for split in ("work_ms", "bound_ms"):
            assert sum(phase[split].values()) == pytest.approx(phase["time_ms"], abs=0.004)
        assert sum(phase["host_ms"].values()) == pytest.approx(phase["work_ms"]["host"], abs=0.004)
        assert phase["bound"] == max(phase["bound_ms"], key=phase["bound_ms"].get)

    on_device_us = sum(part["calls"] * part["latency_us"]["device"] for part in report["parts"])
    assert report["latency_us"]["device"] == pytest.approx(on_device_us)
    assert sum(layer["latency_us"] for layer in report["layers"]) == pytest.approx(on_device_us)
    assert prefill["padding_percent"] == pytest.approx(100 * 28 / 128, abs=0.001)
    assert decode["padding_percent"] == pytest.approx(100 * (1 - 102.5 / CONTEXT), abs=0.001)
    assert report["memory_bytes"]["kv_cache"] == LAYERS * 2 * (CONTEXT - 1) * WIDTH // 2 * 2


def test_a_prompt_takes_whole_chunks(llm):
    short, full, longer = (llm(f"--prompt={tokens}", "--tokens=1") for tokens in (2, CHUNK, CHUNK + 1))
    assert short["ttft_ms"] == full["ttft_ms"] < longer["ttft_ms"] / 1.5
    one, two = (report["phases"][0] for report in (full, longer))
    assert (one["padding_ms"], two["submissions"] - 1) == (0, 2 * (one["submissions"] - 1))
    assert short["tpot_ms"] is None
    plotted = {row["prompt_tokens"]: row["ttft_ms"] for row in short["by_prompt"]}
    assert (plotted[CHUNK], plotted[CHUNK + 1]) == (full["ttft_ms"], longer["ttft_ms"])


@pytest.mark.slow
def test_a_cache_of_prefixes_helps_no_new_prompt(llm):
    prefixes = ["ENABLE_PREFIX_CACHING=YES", f"PREFIX_CACHING_BLOCK_SIZE={CHUNK}"]
    cached = llm(*(f"--property=NPUW_LLM_{key}" for key in prefixes))
    assert cached["by_prompt"] == llm()["by_prompt"]


@pytest.mark.slow
def test_padding_goes_by_chunks_where_the_limit_lies_within_one(report_of):
    options = ["--weights=int4-cw", "--max-prompt=192", "--property=NPUW_LLM_PREFILL_CHUNK_SIZE=128"]
    assert phases_of(report_of("llm", "tiny", *options))["prefill"]["padding_percent"] == 25


@pytest.mark.slow
@pytest.mark.parametrize(("platform", "weights"), [("5010", "int8"), ("3720", "int4-g128")])
def test_a_published_time_per_token_lies_near_ours(report_of, silicon, platform, weights):
    """The second has more DMAs between two barriers than a ring of its chip has slots."""
    shapes = json.loads((silicon / "language-models.json").read_text())
    Path("tiny/config.json").write_text(json.dumps(shapes["Qwen3-0.6B"]))
    wanted = {"shape": "Qwen3-0.6B", "platform": platform, "weights": weights, "metric": "tpot_ms"}
    rows = csv.DictReader((silicon / "llm.csv").read_text().splitlines())
    (row,) = (row for row in rows if wanted.items() <= row.items())
    report = report_of("llm", "tiny", f"--config={row['config']}", f"--weights={weights}", "--prompt=32")
    assert report["tpot_ms"] == pytest.approx(float(row["value"]), rel=0.2)


@pytest.mark.parametrize(
    ("change", "bound", "work"),
    [
        ("ddr.bandwidth_gb_s=0.1", "ddr", "kv_cache"),
        ("shave.clock_mhz=1", "shave", "other"),
        ("host.generation.logit_ns=100000", "host", "host"),
    ],
)
def test_the_report_names_what_was_made_slow(llm, change, bound, work):
    usual, decode = (phases_of(llm(*options))["decode"] for options in ([], [f"--set={change}"]))
    assert decode["bound"] == bound
    assert decode["work_ms"][work] > 10 * usual["work_ms"][work]


def test_a_token_waits_for_the_bytes_of_the_weights(llm):
    fast, slow = (phases_of(llm(f"--set=ddr.snoop_us_per_mb={us}"))["decode"] for us in (1e5, 2e5))
    weights_bytes = LAYERS * (3 * WIDTH * WIDTH + 3 * WIDTH * INNER_WIDTH) // 2
    kv_cache_bytes = LAYERS * 2 * CONTEXT * WIDTH
    assert slow["time_ms"] - fast["time_ms"] == pytest.approx((weights_bytes + kv_cache_bytes) / 1e4, rel=0.2)


def test_a_first_generation_is_slower_until_the_clocks_are_up(llm):
    def decode(*options):
        return phases_of(llm("--set=power.ramp_ms=0", *options))["decode"]

    halved = [
        f"--set={part}.clock_mhz={mhz}" for part, mhz in (("dpu", 975), ("fabric", 557), ("shave", 557))
    ]
    cold = ["--pace=cold", "--set=power.idle_clock_share=0.5"]
    never_up, soon_up = (decode(*cold, f"--set=power.ramp_delay_ms={ms}") for ms in (1e5, 0.1))
    assert soon_up == decode()
    assert never_up["time_ms"] >= decode(*halved)["time_ms"] > soon_up["time_ms"]
    assert never_up["work_ms"]["weights"] == soon_up["work_ms"]["weights"] < never_up["work_ms"]["ramp"]


def test_the_calls_are_those_of_an_application(llm, application):
    made = {}
    for file in (application / "reports").iterdir():
        report = json.loads(file.read_text())
        blob = report["blob"]["network"], report["counts"]["dma"], report["counts"]["dpu_variants"]
        made[blob] = report["application"]["inferences"]
    ours = llm("--prompt=100", "--tokens=5")
    assert sorted((part["network"], part["calls"]) for part in ours["parts"]) == sorted(
        (network, calls) for (network, *_), calls in made.items() if calls
    )
    assert ours["counts"]["dma"] == sum(dmas * calls for (_, dmas, _), calls in made.items())


def test_an_export_and_its_file_run_as_the_config_does(llm, report_of, application):
    lengths = ["--prompt=100", "--tokens=5"]
    built = llm(*lengths)
    exported = report_of("llm", application, *BUILT[1:], *lengths)
    from_file = report_of("run", application / "npuw.blob", *lengths)
    for field in ("ttft_ms", "tpot_ms", "phases", "by_prompt", "memory_bytes"):
        assert built[field] == exported[field] == from_file[field], field
    assert api.run(application / "npuw.blob", prompt=1).json["ttft_ms"] == llm("--prompt=1")["ttft_ms"]


def test_a_file_lists_its_parts_and_gives_each_alone(vpu_sim, report_of, application):
    file = application / "npuw.blob"
    contents = report_of("inspect", file)
    assert [stage["last_prompt"] for stage in contents["stages"]] == [1, CHUNK, 2 * CHUNK]
    head = contents["parts"][contents["stages"][0]["step"][-1]]
    assert "lm_head" in head["network"] in vpu_sim("inspect", file).stdout
    assert report_of("run", file, f"--blob={head['part']}")["blob"]["network"] == head["network"]
    assert report_of("check", file)["findings"] == []


def test_a_file_that_is_cut_short_is_refused(vpu_sim, application):
    content = (application / "npuw.blob").read_bytes()
    last_blob = content.rindex(b"OVNPU")
    for size in [40, *range(last_blob // 7, last_blob, last_blob // 7), last_blob]:
        Path("cut.blob").write_bytes(content[:size])
        done = vpu_sim("run", "cut.blob")
        assert (done.returncode, done.stdout) == (2, ""), size
        assert "truncated" in done.stderr


def test_traces_show_every_call_and_the_page_both_plots(llm):
    outputs = ["--perfetto=trace.json", "--vcd=wave.vcd", "--csv=layers.csv", "--html=page.html"]
    report = llm("--prompt=100", "--tokens=5", *outputs)
    names = [each.name for each in read_trace_json(Path("trace.json").read_text()).slices]
    for network in {part["network"] for part in report["parts"]}:
        assert names.count(network) == sum(p["calls"] for p in report["parts"] if p["network"] == network)
    assert names.count("sampling") == 5
    assert len(read_vcd(Path("wave.vcd"))["npu.running"]) == 1 + 2 * len(report["parts"])
    assert len(list(csv.DictReader(Path("layers.csv").read_text().splitlines()))) == len(report["layers"])

    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(Path("page.html").resolve().as_uri())
        expect(page.locator("#figures")).to_contain_text(f"{report['tpot_ms']:.2f} ms")
        expect(page.locator("#by-prompt circle")).to_have_count(2 * len(report["by_prompt"]))
    assert faults == []


def test_diff_kpi_and_sweep_take_it(vpu_sim, llm, report_of):
    slow = "ddr.bandwidth_gb_s=1"
    usual, slowed = llm(), llm(f"--set={slow}")
    Path("saved.json").write_text(json.dumps(usual))
    totals = report_of("diff", "saved.json", "tiny", *BUILT, f"--set-b={slow}")["totals"]
    rows = report_of("sweep", "tiny", *BUILT, "--vary=ddr.bandwidth_gb_s=136.5,1")["rows"]
    for metric in ("ttft_ms", "tpot_ms"):
        (total,) = (total for total in totals if total["name"] == metric)
        assert (total["a"], total["b"]) == (usual[metric], slowed[metric])
        assert [row[metric] for row in rows] == pytest.approx([usual[metric], slowed[metric]], abs=0.001)

    assert f"{usual['tpot_ms']:.2f}" in vpu_sim("sweep", "tiny", *BUILT).stdout

    Path("tiny").rename("tiny-0.1B")
    entry = {
        "blob": "tiny-0.1B/",
        "generation": {"weights": "INT4_CW", "max_prompt": 128, "min_response": 64},
        "compile": {"property": CHUNKED},
        "checks": [{"metric": "tpot_ms", "max": 1.01 * usual["tpot_ms"]}],
    }
    for more, status in (({}, 0), ({"set": {"ddr.bandwidth_gb_s": 1}}, 1)):
        Path("suite.yaml").write_text(json.dumps({"format": 1, "entries": [entry | more]}))
        done = vpu_sim("kpi", "suite.yaml")
        assert (done.returncode, "tiny-0.1B " in done.stdout) == (status, True)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["llm", "tiny"], "for 'llm --weights', its config.json is enough"),
        (["llm", "missing"], "no such file"),
        (["llm", "tiny/config.json"], "give the folder that holds the model"),
        (["llm", ".", "--weights=nf4"], "it has no config.json"),
        (["llm", "tiny", "--weights=int3"], "--weights is one of int4-cw"),
        (["llm", "tiny", *BUILT, "--prompt=129"], "longer than --max-prompt 128"),
        (["llm", "tiny", *BUILT, "--tokens=66"], "need a --min-response of 65"),
        (["llm", "tiny", *BUILT, "--prompt=0"], "--prompt"),
        (["llm", "tiny", *BUILT, "--property=MAX_PROMPT_LEN=9"], "is set with --max-prompt"),
        (["llm", "tiny", *BUILT, "--property=CACHE_DIR=x"], "a program of your own under 'exec'"),
        (["llm", "tiny", *BUILT, "--json=tiny/config.json"], "tiny/config.json"),
        (["llm", "tiny", "--json=tiny/config.json"], "tiny/config.json"),
        (["sweep", "tiny", *BUILT, "--tiles=2"], "--tiles 2 does not apply to a language model"),
        (["run", "FILE", "--prompt=129"], "prompts of up to 128 tokens"),
        (["run", "FILE", "--tokens=66"], "room for 65 tokens"),
        (["llm", "FILE", "--max-prompt=256"], "is for the folder of a language model"),
        (["run", "FILE", "--blob=0", "--prompt=5"], "is for the folder of a language model"),
        (["run", "FILE", "--platform=3720"], "cannot run work for 4000"),
        (["run", "FILE", "--requests=2"], "--requests does not apply"),
        (["run", "FILE", "--pace=occasional"], "the pace occasional does not apply"),
        (["run", "FILE", "--output-dir=out"], "whose values 'exec' computes"),
        (["deploy", "FILE"], "one request at a time"),
        (["weights", "FILE"], "keeps its weights apart"),
    ],
)
def test_refusals_name_their_cause(vpu_sim, request, arguments, reason):
    file = request.getfixturevalue("application") / "npuw.blob" if "FILE" in arguments else None
    done = vpu_sim(*(file if word == "FILE" else word for word in arguments))
    assert (done.returncode, done.stdout) == (2, "")
    assert reason in done.stderr
    assert json.loads(Path("tiny/config.json").read_text()) == CONFIG
