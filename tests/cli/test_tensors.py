"""`run` with tensors. `pytest -s -k cpu_reference` prints the error of every blob."""

import numpy as np
import pytest

# The relative L2 error allowed against OpenVINO on a CPU. The quantised references are themselves coarse.
EXACT = ["maxpool", "maxpool-padded", "slice-pad", "transpose", "embedding", "resize-nearest"]
TOLERANCES = {
    **dict.fromkeys(EXACT, 0),
    **dict.fromkeys(["encoder", "chain", "resnet18-fp16"], 3e-3),
    **dict.fromkeys(["int8-conv", "int8-depthwise", "int8-resblock"], 3e-2),
    "integer-chain": 1e-2,
    "resnet18-int8": 2e-2,
    "mobilenetv2-int8": 8e-2,
}
FP16_TOLERANCE = 1e-3


def tensor_options(option, folder, pattern):
    return [word for file in sorted(folder.glob(pattern)) for word in (option, f"{file.stem}={file}")]


def inputs_of(folder):
    return tensor_options("--input", folder, "input*.npy")


def relative_error(got, expected):
    got, expected = got.astype(np.float64), expected.astype(np.float64)
    return np.linalg.norm(got - expected) / np.linalg.norm(expected)


def cases_with_outputs(corpus, group, platform):
    """Each blob with the folder of its tensors. A blob for u8 images has none."""
    if group == "options":
        blobs = (corpus / group).glob(f"*.{platform[:2]}*.blob")
        cases = [(blob, corpus / "ops" / blob.name.split(".")[0]) for blob in blobs]
    else:
        cases = [(blob, blob.parent) for blob in (corpus / group).glob(f"*/{platform}*.blob")]
    return sorted(case for case in cases if (case[1] / "output0.npy").exists() and ".u8" not in case[0].name)


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
@pytest.mark.parametrize("group", ["ops", "options", "nets"])
def test_outputs_match_the_cpu_reference(vpu_sim, corpus, tmp_path, group, platform):
    cases = cases_with_outputs(corpus, group, platform)
    assert cases
    failures = {}
    for blob, folder in cases:
        label = str(blob.relative_to(corpus))
        outputs = tmp_path / label
        result = vpu_sim("run", blob, *inputs_of(folder), "--output-dir", outputs)
        if result.returncode != 0:
            failures[label] = result.stderr.strip() or f"exit status {result.returncode}"
            print(f"{label:<55} {failures[label]}")
            continue
        for reference in sorted(folder.glob("output*.npy")):
            got, expected = np.load(outputs / reference.name), np.load(reference)
            assert got.shape == expected.shape
            error, allowed = relative_error(got, expected), TOLERANCES.get(folder.name, FP16_TOLERANCE)
            print(f"{label:<55} {reference.stem} {error:9.2e} {'' if error <= allowed else 'TOO LARGE'}")
            if not error <= allowed or (group == "nets" and got.argmax() != expected.argmax()):
                failures[label] = error
    assert not failures
