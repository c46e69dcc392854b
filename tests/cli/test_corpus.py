"""Every blob that Intel's compiler wrote runs to its end, with the tasks that the compiler scheduled."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

SETS = ["ops", "options", "nets"]


def runnable(folder):
    blobs = sorted(blob for blob in folder.rglob("*.blob") if "6010" not in blob.name)
    assert blobs
    return blobs


def failures(check, blobs):
    with ThreadPoolExecutor(2) as pool:
        return {str(blob): why for blob, why in zip(blobs, pool.map(check, blobs), strict=True) if why}


def scheduled_counts(estimate):
    events = [event for event in json.loads(estimate.read_text())["traceEvents"] if event["ph"] == "X"]
    variants = Counter(e["name"].rsplit("/", 1)[0] for e in events if "/variant_" in e["name"])
    tasks = [event for event in events if "/variant_" not in event["name"]]
    dmas = [task["name"] for task in tasks if task["cat"] == "DMA"]
    invariants = [task["name"] for task in tasks if task["cat"] == "DPU"]
    return {
        # One fetch in the estimate is two DMAs, and an invariant of no length can lack its variant.
        "dma": len(dmas) + dmas.count("fetch_dma"),
        "dpu_invariants": len(invariants),
        "dpu_variants": variants.total() + sum(name not in variants for name in invariants),
        "shave": sum(task["cat"] == "Shave" for task in tasks),
    }


@pytest.mark.parametrize("name", SETS)
def test_counts_match_the_compilers_schedule_and_layers_sum_to_the_latency(vpu_sim, corpus, name):
    def check(blob):
        done = vpu_sim("run", blob, "--json", "-")
        if done.returncode != 0:
            return done.stderr
        report = json.loads(done.stdout)
        total_us = sum(layer["latency_us"] for layer in report["layers"])
        if total_us != pytest.approx(report["latency_us"]["device"], abs=1e-5):
            return f"layers sum to {total_us}, not {report['latency_us']['device']}"
        estimate = blob.with_suffix(".estimate.json")
        if not estimate.exists():
            return None
        expected = scheduled_counts(estimate)
        if "2026.0.0" in blob.name and ".4000." in blob.name:  # that release lists no fetches
            tasks = json.loads(vpu_sim("inspect", blob, "--json", "-").stdout)["tasks"]
            expected["dma"] += sum(task.get("role") == "descriptor fetch" for task in tasks)
        counts = {key: report["counts"][key] for key in expected}
        return f"{counts}, not {expected}" if counts != expected else None

    assert failures(check, runnable(corpus / name)) == {}


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize(
    "timing",
    [
        "--iterations 2 --jitter 1 --jitter-spread 100",
        "--iterations 2 --jitter 2 --set runtime.interrupt_ns=1e6 --set runtime.program_barrier_ns=1e5",
        "--iterations 2 --jitter 3 --set fifo.dma_depth=4 --set fifo.dpu_depth=4 --set fifo.shave_depth=4",
        "--set dpu.clock_mhz=1e6 --set shave.clock_mhz=1e6 --set runtime.enqueue_ns=0",
        "--requests 3 --iterations 4 --jitter 4 --jitter-spread 10",
    ],
)
def test_any_timing_reaches_the_final_barrier(vpu_sim, corpus, name, timing):
    def check(blob):
        done = vpu_sim("run", blob, *timing.split())
        return done.stderr if done.returncode != 0 else None

    assert failures(check, runnable(corpus / name)) == {}


def test_6010_is_refused_by_name(vpu_sim, corpus):
    blobs = sorted(corpus.rglob("*6010*.blob"))
    assert len(blobs) == 2
    for blob in blobs:
        done = vpu_sim("run", blob)
        assert done.returncode == 2
        assert "6010" in done.stderr.replace(str(blob), "")


def test_every_container_of_one_blob_gives_the_same_latency(vpu_sim, corpus):
    def latency(path):
        done = vpu_sim("run", path, "--json", "-")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["latency_us"]

    expected = latency(corpus / "ops/conv3x3-relu/4000.blob")
    for path in (corpus / "wrapped").iterdir():
        assert (latency(path) == expected) != ("batch" in path.name), path


@pytest.mark.parametrize("platform", ["3720", "4000"])
def test_second_inference_is_already_the_steady_state(vpu_sim, corpus, platform):
    blob = corpus / f"nets/resnet50-int8-timing/{platform}.blob"
    report = json.loads(vpu_sim("run", blob, "--iterations", 6, "--json", "-").stdout)
    spread = report["latency_spread_us"]
    assert spread["most"]["device"] == pytest.approx(spread["least"]["device"], abs=0.1)
    assert report["first_latency_us"]["device"] > spread["most"]["device"] + 1
