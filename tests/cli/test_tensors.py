"""`run` with tensors. `pytest -s -k cpu_reference` prints the error of every blob."""

import io
import json
import struct

import numpy as np
import pytest
from blob_edits import TRACES, BlobFile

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
        allowed = TOLERANCES.get(folder.name, FP16_TOLERANCE)
        expecting = [*tensor_options("--expect", folder, "output*.npy"), "--tolerance", allowed]
        result = vpu_sim("run", blob, *inputs_of(folder), *expecting, "--output-dir", outputs)
        if result.returncode != 0 or result.stderr:
            failures[label] = result.stderr.strip() or f"exit status {result.returncode}"
            print(f"{label:<55} {failures[label]}")
            continue
        for reference in sorted(folder.glob("output*.npy")):
            got, expected = np.load(outputs / reference.name), np.load(reference)
            assert got.shape == expected.shape
            error = relative_error(got, expected)
            print(f"{label:<55} {reference.stem} {error:9.2e} {'' if error <= allowed else 'TOO LARGE'}")
            if not error <= allowed or (group == "nets" and got.argmax() != expected.argmax()):
                failures[label] = error
    assert not failures


@pytest.fixture
def compute(vpu_sim, tmp_path):
    """`compute(blob, *options)` gives the outputs by file name, and the JSON report."""
    folders = (tmp_path / f"outputs-{number}" for number in range(100))

    def run(blob, *options, warning=""):
        folder = next(folders)
        result = vpu_sim("run", blob, *options, "--output-dir", folder, "--json", "-")
        assert (result.returncode, result.stderr) == (0, warning)
        return {file.name: np.load(file) for file in folder.iterdir()}, json.loads(result.stdout)

    return run


@pytest.fixture
def saved(tmp_path):
    def save(array, name="tensor.npy", version=None):
        with (tmp_path / name).open("wb") as file:
            np.lib.format.write_array(file, np.asanyarray(array), version)
        return tmp_path / name

    return save


@pytest.fixture
def conv(corpus):
    return corpus / "ops" / "conv3x3-relu"


def refusal(result):
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.count("\n") == 1
    return result.stderr


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
@pytest.mark.parametrize("case", ["chain", "encoder"])
def test_outputs_do_not_depend_on_timing_or_threads(compute, corpus, case, platform):
    folder = corpus / "ops" / case
    command = [folder / f"{platform}.blob", *inputs_of(folder)]
    plain = compute(*command, "--threads", 1)[0]["output0.npy"]
    for options in (["--threads", 3], ["--requests", 3], ["--jitter", 1, "--jitter-spread", 20]):
        assert compute(*command, *options)[0]["output0.npy"].tobytes() == plain.tobytes()


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
def test_tensors_leave_the_timing_as_it_is(vpu_sim, compute, corpus, platform):
    folder = corpus / "ops" / "encoder"
    report = compute(folder / f"{platform}.blob", *inputs_of(folder))[1]
    del report["tensors"]
    assert report == json.loads(vpu_sim("run", folder / f"{platform}.blob", "--json", "-").stdout)


def test_sparse_activations_are_timed_with_their_true_density(vpu_sim, compute, corpus, saved):
    blob = corpus / "options" / "int8-resblock.4000.activation-sparsity.blob"
    image = np.load(corpus / "ops" / "int8-resblock" / "input0.npy")
    assert json.loads(vpu_sim("run", blob, "--json", "-").stdout)["assumed_us"]["densities"] > 0
    report = compute(blob, "--input", saved(image))[1]
    assert report["assumed_us"]["densities"] == 0
    assert any("density" in notice for notice in report["notices"])
    other = compute(blob, "--input", saved(image), "--set", "assumed_density.activations=0.05")[1]
    assert other["latency_us"] == report["latency_us"]


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize(("dtype", "order"), [(">f2", "C"), ("<f4", "F"), (">f8", "F")])
def test_any_ordinary_npy_gives_the_same_output(compute, conv, saved, version, dtype, order):
    plain = compute(conv / "4000.blob", *inputs_of(conv))[0]["output0.npy"]
    image = np.load(conv / "input0.npy").astype(dtype, order=order)
    outputs, report = compute(conv / "4000.blob", "--input", saved(image, "a=b.npy", version))
    assert np.array_equal(outputs["output0.npy"], plain)
    notices = [f"The input 'input0' was converted from f{8 * image.itemsize} to f16."]
    assert report["notices"] == (notices if image.itemsize > 2 else [])


def test_integers_are_converted_only_without_loss(vpu_sim, compute, corpus, saved):
    blob = corpus / "ops" / "embedding" / "4000.blob"
    tokens = np.arange(64).reshape(1, 64) % 2
    rows = [compute(blob, "--input", saved(tokens.astype(t)))[0]["output0.npy"] for t in "ilB?"]
    assert all(np.array_equal(row, rows[0]) for row in rows)
    assert not np.array_equal(rows[0][0, 0], rows[0][0, 1])
    assert "4294967296, which does not fit" in refusal(vpu_sim("run", blob, "--input", saved(tokens << 32)))
    far = saved(tokens * 10**6)
    assert "row 1000000, which is outside" in refusal(vpu_sim("run", blob, "--input", far))


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "words"),
    [
        ("input0=", (1, 28, 28, 32), "f2", ["f16 1x32x28x28", "f16 1x28x28x32", "transpose"]),
        ("input0=", (32, 28, 28), "f4", ["f16 1x32x28x28", "f32 32x28x28"]),
        ("", (1, 32, 28, 28), "u1", ["f16 1x32x28x28", "u8 1x32x28x28"]),
        ("image=", (1, 32, 28, 28), "f2", ["no input 'image'", "'input0' (f16 1x32x28x28)"]),
        ("", (1, 32, 28, 28), "c8", ["tensor.npy", "<c8"]),
        ("", (2,), "f4,f4", ["tensor.npy", "records"]),
    ],
)
def test_a_wrong_input_is_shown_beside_the_right_one(vpu_sim, conv, saved, name, shape, dtype, words):
    file = saved(np.zeros(shape, dtype))
    message = refusal(vpu_sim("run", conv / "4000.blob", "--input", f"{name}{file}"))
    assert all(word in message for word in words), message


def test_each_input_is_given_once_and_by_name(vpu_sim, corpus, tmp_path):
    folder = corpus / "ops" / "add"
    first = inputs_of(folder)[:2]
    for options, words in [
        (first, "no tensor is given for the input 'input1'"),
        (first * 2, "'input0' is given twice"),
        (["--input", folder / "input0.npy"], "without a name"),
        (["--input", "input0=nowhere.npy"], "nowhere.npy"),
    ]:
        assert words in refusal(
            vpu_sim("run", folder / "4000.blob", *options, "--output-dir", tmp_path / "o")
        )
    assert not (tmp_path / "o").exists()


def test_an_npy_header_may_be_spelled_as_other_writers_do(vpu_sim, conv, tmp_path):
    values = np.load(conv / "input0.npy").astype("<f2")
    header = b'{"shape":(1L,32L,28L,28L,), "fortran_order": False,"descr":"<f2"}\n'
    (tmp_path / "x.npy").write_bytes(b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + values.tobytes())
    options = ["--input", tmp_path / "x.npy", "--expect", conv / "output0.npy"]
    assert "as expected" in vpu_sim("run", conv / "4000.blob", *options, check=True).stdout


def test_damaged_npy_files_are_refused(vpu_sim, conv, tmp_path):
    whole = (conv / "input0.npy").read_bytes()
    archive = io.BytesIO()
    np.savez(archive, np.zeros(1))
    damaged = [whole[:size] for size in (0, 3, 7, 9, 60, len(whole) - 1)]
    damaged += [whole.replace(b"28, 28", sizes) for sizes in (b"-8, 28", b"x8, 28", b"9" * 30)]
    damaged += [whole.replace(b"shape", b"shope"), whole.replace(b"NUMPY\1", b"NUMPY\4"), archive.getvalue()]
    for content in damaged:
        (tmp_path / "bad.npy").write_bytes(content)
        assert "bad.npy" in refusal(vpu_sim("run", conv / "4000.blob", "--input", tmp_path / "bad.npy"))


def test_expect_fails_beyond_the_tolerance(vpu_sim, conv, saved):
    command = ["run", conv / "4000.blob", *inputs_of(conv), "--expect"]
    reference = np.load(conv / "output0.npy").astype(np.float32)
    assert "as expected" in vpu_sim(*command, saved(reference), check=True).stdout

    result = vpu_sim(*command, f"output0={saved(reference * 1.25)}", "--json", "-")
    assert result.returncode == 1
    assert "'output0' is not as expected" in result.stderr
    expected = json.loads(result.stdout)["tensors"]["outputs"][0]["expected"]
    assert expected["relative_l2_error"] == pytest.approx(0.2, abs=1e-3)
    assert vpu_sim(*command, saved(reference * 1.25), "--tolerance", 0.21).returncode == 0

    assert "1x64x28x28" in refusal(vpu_sim(*command, saved(reference[0])))
    reference[0, 0, 0, 0] = np.nan
    assert vpu_sim(*command, saved(reference), "--tolerance", 1000).returncode == 1


def test_an_output_never_replaces_a_file_that_is_read(vpu_sim, conv, saved, tmp_path):
    reference = saved(np.load(conv / "output0.npy"), "output0.npy")
    command = ["run", conv / "4000.blob", *inputs_of(conv), "--expect", reference]
    assert "would overwrite" in refusal(vpu_sim(*command, "--output-dir", tmp_path))
    assert "would overwrite" in refusal(vpu_sim(*command, "--json", reference))
    assert "not a folder" in refusal(vpu_sim(*command, "--output-dir", reference / "below"))


def test_output_names_become_distinct_files_inside_the_folder(compute, corpus, tmp_path):
    folder = corpus / "ops" / "concat-two-outputs"
    content = (folder / "4000.blob").read_bytes()
    (tmp_path / "renamed.blob").write_bytes(
        content.replace(b"output0", b"../a/bc").replace(b"output1", b"_._a_bc")
    )
    outputs = compute(tmp_path / "renamed.blob", *inputs_of(folder))[0]
    assert {name: array.shape[1] for name, array in outputs.items()} == {
        "_._a_bc-2.npy": 48,
        "_._a_bc.npy": 32,
    }


def test_a_batch_that_the_plugin_splits_is_computed_item_by_item(compute, conv, saved, tmp_path):
    content = bytearray((conv / "4000.blob").read_bytes())
    (trailer,) = struct.unpack("<Q", content[-13:-5])
    struct.pack_into("<q", content, trailer + 18, 3)
    (tmp_path / "batched.blob").write_bytes(content)
    items = [np.load(conv / "input0.npy") * np.float16(factor) for factor in (1, -1, 0.5)]
    alone = [compute(conv / "4000.blob", "--input", saved(item))[0]["output0.npy"] for item in items]
    together = compute(tmp_path / "batched.blob", "--input", saved(np.concatenate(items)))[0]["output0.npy"]
    assert np.array_equal(together, np.concatenate(alone))
    batches = saved(np.stack([np.concatenate(items), np.concatenate(items[::-1])]))
    stacked = compute(tmp_path / "batched.blob", "--stacked", "--input", batches)[0]["output0.npy"]
    assert np.array_equal(stacked, [together, together[::-1]])


@pytest.mark.parametrize(
    "blob",
    [
        "ops/encoder/4000.blob",
        "ops/concat-two-outputs/3720.blob",
        "options/int8-resblock.4000.activation-sparsity.blob",
    ],
)
def test_stacked_samples_give_what_each_gives_alone(compute, corpus, saved, blob):
    case = blob.split("/")[1].split(".")[0]
    samples = [
        {file.stem: np.load(file) * np.float16(factor) for file in (corpus / "ops" / case).glob("input*.npy")}
        for factor in (1, 0, -3)
    ]

    def run(inputs, *options):
        files = [f"--input={name}={saved(array, f'{name}.npy')}" for name, array in inputs.items()]
        return compute(corpus / blob, *files, *options)

    alone = [run(sample) for sample in samples]
    outputs, report = run(
        {name: np.stack([each[name] for each in samples]) for name in samples[0]}, "--stacked"
    )
    assert outputs.keys() == alone[0][0].keys()
    for name, output in outputs.items():
        assert np.array_equal(output, np.stack([each[name] for each, _ in alone]))
    assert report["latency_us"] == alone[0][1]["latency_us"]


def test_each_stacked_sample_is_checked_and_counted(vpu_sim, conv, saved):
    image, reference = (np.load(conv / f"{name}0.npy") for name in ("input", "output"))

    def run(images, *options):
        return vpu_sim("run", conv / "4000.blob", "--stacked", "--input", saved(images), *options)

    expect = ("--expect", saved(np.stack([reference] * 2), "expected.npy"))
    assert run(np.stack([image, image]), *expect).returncode == 0
    assert run(np.stack([image, -image]), *expect).returncode == 1
    assert "overflow" in run(np.stack([image, np.full_like(image, 60000)])).stderr
    assert "has 3 samples, and the expected output has 2" in refusal(run(np.stack([image] * 3), *expect))
    assert "each sample given for it is f16 32x28x28" in refusal(run(image))
    assert "has 0 samples" in refusal(run(image[None][:0]))
    assert "no axis of samples" in refusal(run(np.float16(1)))
    assert "excludes" in run(image[None], "--dump-layers", "layers").stderr


def test_tensors_follow_the_strides_that_the_blob_declares(compute, conv, saved, tmp_path):
    rows_outermost, columns_outermost = (struct.pack("<3Q", 28 * 28 * 16, *s) for s in [(448, 16), (16, 448)])
    content = (conv / "4000.blob").read_bytes()
    (tmp_path / "swapped.blob").write_bytes(content.replace(rows_outermost, columns_outermost))
    plain = compute(conv / "4000.blob", *inputs_of(conv))[0]["output0.npy"]
    image = saved(np.load(conv / "input0.npy").swapaxes(2, 3))
    swapped = compute(tmp_path / "swapped.blob", "--input", image)[0]["output0.npy"]
    assert np.array_equal(swapped, plain.swapaxes(2, 3))


def test_the_first_overflow_is_named(vpu_sim, compute, conv, saved):
    blob = conv / "4000.profiled.blob"
    ordinary = compute(blob, *inputs_of(conv))[1]["tensors"]
    assert ordinary["first_overflow"] is ordinary["first_underflow"] is None
    large = saved(np.sign(np.load(conv / "input0.npy")) * np.float16(60000))
    warning = "vpu-sim: values overflow the NPU's fp16 in 'conv'\n"
    outputs, report = compute(blob, "--input", large, warning=warning)
    name = report["tensors"]["first_overflow"]
    (layer,) = (layer for layer in report["tensors"]["layers"] if layer["name"] == name)
    assert layer["overflowed"] == pytest.approx((outputs["output0.npy"] >= 65504).sum(), rel=0.02)
    assert f"fp16 first overflows in {name}" in vpu_sim("run", blob, "--input", large).stdout


def test_saturation_grows_with_the_input(vpu_sim, compute, corpus, saved):
    folder = corpus / "ops" / "integer-chain"
    counts = []
    for factor in (0.01, 100):
        file = saved(np.load(folder / "input0.npy") * np.float16(factor))
        layers = compute(folder / "4000.blob", "--input", file)[1]["tensors"]["layers"]
        counts.append(sum(layer["saturated"] for layer in layers if layer["quantised"]))
    assert counts[0] < counts[1] / 10
    assert "Saturated" in vpu_sim("run", folder / "4000.blob", "--input", file).stdout


def dumped_layers(compute, blob, folder, tmp_path):
    outputs = compute(blob, *inputs_of(folder), "--dump-layers", tmp_path / blob.name)[0]
    layers = json.loads((tmp_path / blob.name / "index.json").read_text())["layers"]
    return outputs, [[np.load(tmp_path / blob.name / f["file"]) for f in layer["files"]] for layer in layers]


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
@pytest.mark.parametrize(
    "case", ["conv3x3-relu", "conv-streamed", "depthwise", "conv-spilled", "maxpool-padded"]
)
def test_the_last_layers_dump_is_the_output(compute, corpus, tmp_path, case, platform):
    folder = corpus / "ops" / case
    outputs, layers = dumped_layers(compute, folder / f"{platform}.profiled.blob", folder, tmp_path)
    (whole,) = layers[-1]
    assert np.array_equal(whole, outputs["output0.npy"])


def test_layers_are_the_same_however_many_tiles_share_them(compute, corpus, tmp_path):
    folder = corpus / "ops" / "chain"
    one, six = (
        dumped_layers(compute, corpus / "options" / f"chain.4000.tiles{tiles}.blob", folder, tmp_path)[1]
        for tiles in (1, 6)
    )
    assert len(one) >= 60
    for (alone,), (joined,) in zip(one, six, strict=True):
        assert relative_error(joined, alone) < 3e-3


def test_resnet_has_the_same_whole_layers_on_every_platform(compute, corpus, tmp_path):
    folder = corpus / "nets" / "resnet18-fp16"
    dumps = [dumped_layers(compute, blob, folder, tmp_path)[1] for blob in sorted(folder.glob("*.blob"))]
    # The compiler reshapes the stem, differently for each platform.
    first, *others = ([whole for (whole,) in layers[-30:]] for layers in dumps)
    assert first[0].shape == (1, 64, 56, 56)
    for other in others:
        # Branches may run in either order, and the last layer's padding is arbitrary.
        for layer in other[:-1]:
            assert min(relative_error(layer, twin) for twin in first if twin.shape == layer.shape) < 3e-3


@pytest.mark.parametrize("folder", ["out", "out/tensors/"])
def test_a_report_may_go_into_the_new_output_folder(vpu_sim, saved, tmp_path, folder):
    image = saved(np.zeros((1, 3, 64, 64), np.float16))
    options = ["--input", image, "--output-dir", folder, "--json", "out/report.json"]
    vpu_sim("run", TRACES / "tiny-cnn.4000.blob", *options, cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "out/report.json").read_text())["tensors"]["outputs"]
    assert (tmp_path / folder / "features.npy").is_file()


def test_all_unknown_kernels_are_named_at_once(vpu_sim, corpus, tmp_path):
    folder = corpus / "ops/encoder"
    blob = BlobFile(str(folder / "4000"))
    code = blob.section(r"shave\.text")
    for at in range(code.start, code.start + code.size):
        blob.data[at] ^= 0x55
    path = blob.save(tmp_path)
    tasks = json.loads(vpu_sim("inspect", path, "--json", "-").stdout)["tasks"]
    unknown = {task["fingerprint"] for task in tasks if task.get("tensors")}
    assert len(unknown) > 1

    message = refusal(vpu_sim("run", path, *inputs_of(folder)))
    notices = " ".join(json.loads(vpu_sim("run", path, "--json", "-").stdout)["notices"])
    for fingerprint in unknown:
        assert message.count(fingerprint) == notices.count(fingerprint) == 1


def test_true_savings_compare_runs_of_one_density(vpu_sim, compute, corpus):
    blob = corpus / "options" / "int8-resblock.4000.activation-sparsity.blob"
    options = ["--explain", "--set", "assumed_density.activations=0.05"]
    timed = json.loads(vpu_sim("run", blob, *options, "--json", "-").stdout)
    computed = compute(blob, *options, *inputs_of(corpus / "ops" / "int8-resblock"))[1]
    assert computed["latency_us"] != timed["latency_us"]
    assert computed["findings"][0]["saving_us"] == timed["findings"][0]["saving_us"] > 0
