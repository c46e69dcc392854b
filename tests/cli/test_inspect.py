import json
from collections import Counter
from pathlib import Path

TRACES = Path(__file__).resolve().parents[2] / "traces"


def inspect(vpu_sim, blob):
    done = vpu_sim("inspect", blob, "--json", "-")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_text_shows_versions_tensors_sections_and_descriptors(vpu_sim):
    blob = TRACES / "tiny-cnn.4000.blob"
    facts, text = inspect(vpu_sim, blob), vpu_sim("inspect", blob, "--all").stdout
    assert "NPU 4000, 4 tiles, partial workload management" in text
    assert facts["versions"]["OpenVINO"] in text
    assert "x".join(map(str, facts["inputs"][0]["shape"])) in text
    assert all(section["name"] in text for section in facts["sections"])
    assert all(task["descriptor"] in text for task in facts["tasks"])


def test_following_links_finds_the_tasks_that_a_run_executes(vpu_sim, corpus):
    for blob in sorted(corpus.rglob("*.blob")):
        if "6010" in blob.name:
            continue
        facts = inspect(vpu_sim, blob)
        found = Counter(task["queue"].split()[0] for task in facts["tasks"])
        assert facts["broken_links"] == [], blob
        assert json.loads(vpu_sim("run", blob, "--json", "-").stdout)["counts"] == {
            "dma": found["DMA"],
            "dpu_invariants": len({task["invariant"] for task in facts["tasks"] if "invariant" in task}),
            "dpu_variants": found["DPU"],
            "shave": found["SHAVE"],
        }, blob


def test_output_boxes_are_those_of_the_compilers_schedule(vpu_sim, corpus):
    blob = corpus / "nets/mobilenetv2-int8/4000.blob"
    scheduled = Counter(
        (str(event["args"]["outStart"]), str(event["args"]["outEnd"]))
        for event in json.loads(blob.with_suffix(".estimate.json").read_text())["traceEvents"]
        if "outStart" in event.get("args", {})
    )
    decoded = Counter()
    for task in inspect(vpu_sim, blob)["tasks"]:
        if output := task.get("output"):
            start, size = output["start_chw"][::-1], output["size_chw"][::-1]
            decoded[str(start), str([first + n - 1 for first, n in zip(start, size, strict=True)])] += 1
    assert decoded == scheduled
