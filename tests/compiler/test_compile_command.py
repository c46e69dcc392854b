"""The options of `compile`, what it refuses, and models in `sweep`."""

import json
import random
import re

import onnx
import pytest
from onnx import TensorProto, helper
from onnx_cases import compile_case, device_us, succeeds, write_case
from onnx_graph import Graph


def small_cnn(g):
    x = g.Relu(g.batch_norm(g.conv(g.input((1, 3, 32, 32)), 3, 32, 3), 32))
    g.output("y", g.Add(x, g.conv(x, 32, 32, 3)))


@pytest.fixture
def case(tmp_path):
    return write_case(small_cnn, tmp_path)


@pytest.fixture
def refusal(vpu_sim, tmp_path):
    def refuse(model, *options):
        result = vpu_sim("compile", model, "-o", tmp_path / "refused.blob", *options)
        assert (result.returncode, result.stdout) == (2, "")
        assert not (tmp_path / "refused.blob").exists()
        return result.stderr

    return refuse


def report_of(vpu_sim, blob):
    return json.loads(succeeds(vpu_sim("run", blob, "--json", "-")))


def test_blob_has_layer_names_and_is_said_to_be_for_the_simulator(vpu_sim, case, tmp_path):
    assert "for the simulator only" in vpu_sim("compile", case.model, "-o", tmp_path / "a.blob").stderr
    assert "Conv3" in {layer["name"] for layer in report_of(vpu_sim, tmp_path / "a.blob")["layers"]}
    assert compile_case(vpu_sim, case).read_bytes() == (tmp_path / "a.blob").read_bytes()


@pytest.mark.parametrize(
    ("options", "tiles"),
    [([], 4), (["--tiles=5"], 5), (["--set=tiles=6"], 6), (["--set=tiles=2"], 2), (["--config=4000"], 4)],
)
def test_tiles(vpu_sim, case, options, tiles):
    assert report_of(vpu_sim, compile_case(vpu_sim, case, *options))["blob"]["tiles"] == tiles


@pytest.mark.parametrize(("line", "tiles"), [("tiles: 6", 6), ("name: mine", 4)])
def test_tiles_of_a_config_file(vpu_sim, case, tmp_path, line, tiles):
    (tmp_path / "chip.yaml").write_text(f"extends: 4000\n{line}\n")
    blob = compile_case(vpu_sim, case, "--config", tmp_path / "chip.yaml")
    assert report_of(vpu_sim, blob)["blob"]["tiles"] == tiles


def test_each_level_has_a_dump(vpu_sim, case):
    dumps = [succeeds(vpu_sim("compile", case.model, "--dump", f"L{level}")) for level in range(1, 6)]
    assert len(set(dumps)) == 5
    assert all("Conv3" in dump for dump in dumps[2:])


def test_batch_norm_folding_can_be_disabled(vpu_sim, case):
    command = ["compile", case.model, "--dump=graph"]
    assert "= BatchNormalization" not in succeeds(vpu_sim(*command))
    assert "= BatchNormalization" in succeeds(vpu_sim(*command, "--disable", "Fold_Batch_Norms"))


def test_ablation_agrees_with_single_runs(vpu_sim, case):
    table = succeeds(vpu_sim("compile", case.model, "--ablate"))
    usual = device_us(vpu_sim, compile_case(vpu_sim, case))
    without = device_us(vpu_sim, compile_case(vpu_sim, case, "--disable=fold-batch-norms"))
    figures = re.search(r"fold-batch-norms +L5 +on +(\S+) +(\S+)", table).groups()
    assert [float(figure) for figure in figures] == pytest.approx([without, without - usual], abs=0.06)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--disable=fold-batchnorm"], "did you mean fold-batch-norms?"),
        (["--disable=fold-batch-norms", "--enable=fold-batch-norms"], "both --enable and --disable"),
        (["--dump=L6"], "--dump takes"),
        (["--config=3720"], "targets platform 4000 and later"),
        (["--set=tiles=2", "--tiles=3"], "the config has 2"),
        (["--set=tiles=17"], "up to 16 tiles"),
        (["--set=cmx.size_kib=16385"], "cmx.size_kib"),
        (["--shape=image=1x3"], "the inputs are input0"),
        (["--shape=input0=1x3x0x32"], "positive sizes"),
        (["--shape=input0=1x3x64x32"], "is 1x3x32x32"),
    ],
)
def test_bad_option_is_refused(refusal, case, options, words):
    assert words in refusal(case.model, *options)


@pytest.mark.parametrize("shape", ["input0=1x3x32x32", "input0 = [1, 3, 32, 32]", "1,3,32,32"])
def test_shape_fixes_dynamic_sizes(vpu_sim, refusal, case, shape):
    static, model = compile_case(vpu_sim, case).read_bytes(), onnx.load(case.model)
    for axis in (0, 2):
        model.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"size{axis}"
    onnx.save(model, case.model)
    assert "--shape input0=?x3x?x32" in refusal(case.model)
    assert compile_case(vpu_sim, case, "--shape", shape).read_bytes() == static


def test_external_weights(vpu_sim, refusal, case, tmp_path):
    inline, weights = compile_case(vpu_sim, case).read_bytes(), tmp_path / "weights.bin"
    onnx.save(onnx.load(case.model), case.model, save_as_external_data=True, location=weights.name)
    assert compile_case(vpu_sim, case).read_bytes() == inline
    assert "would overwrite" in vpu_sim("compile", case.model, "-o", weights).stderr

    weights.write_bytes(weights.read_bytes()[:-1])
    assert "past the end" in refusal(case.model)
    weights.unlink()
    assert "weights.bin" in refusal(case.model)
    case.model.write_bytes(case.model.read_bytes().replace(b"weights.bin", b"../ghts.bin"))
    assert "in the model's folder" in refusal(case.model)


def test_all_unsupported_nodes_are_listed_at_once(refusal, tmp_path):
    g = Graph()
    x = g.input((1, 4, 6, 6))
    g.output("first", g.Det(g.Relu(g.Cast(g.NonZero(x), to=TensorProto.FLOAT))))
    g.output("second", g.Conv(g.Hardmax(x), g.input((4, 4, 3, 3))))
    g.output("third", g.Reshape(x, g.input(g.random.integers(12, 13, 2))))
    onnx.save(g.model(), tmp_path / "model.onnx")
    listed = re.findall(r"^  (\w+) \(", refusal(tmp_path / "model.onnx"), re.MULTILINE)
    assert sorted(listed) == ["Conv6", "Det3", "Hardmax5", "NonZero0", "Reshape8"]


def test_unsupported_last_node(refusal, tmp_path):
    case = write_case(lambda g: g.output("y", g.Trilu(g.input((4, 6)))), tmp_path)
    assert "Trilu0 (Trilu): the operator is not supported" in refusal(case.model)


@pytest.mark.parametrize(
    ("build", "options", "node", "reason"),
    [
        (lambda g, x: g.Hardmax(x), [], "Hardmax", "the operator is not supported"),
        (lambda g, x: g.Trilu(x), [], "Trilu", "the operator is not supported"),
        (lambda g, x: g.Add(x, x, x), [], "Add", "it has too many inputs"),
        (lambda g, x: g.conv(x, 512, 16, 3), ["--set=cmx.size_kib=128"], "Conv", "needs at least"),
    ],
)
def test_refused_nodes_are_written_as_data(refusal, tmp_path, build, options, node, reason):
    g = Graph()
    g.output("y", build(g, g.input((1, 512, 6, 6))))
    onnx.save(g.model(), tmp_path / "model.onnx")
    message = refusal(tmp_path / "model.onnx", "--refusals", tmp_path / "nodes.json", *options)
    (row,) = json.loads((tmp_path / "nodes.json").read_text())
    assert (row["node"], row["type"]) == (f"{node}0", node)
    assert row["reason"].startswith(reason)
    assert row["reason"] in message
    assert ("-o MODEL.vpkg" in message) == (reason == "the operator is not supported")


def test_small_file_cannot_ask_for_a_huge_constant(refusal, tmp_path):
    g = Graph()
    g.output("y", g.Add(g.input((1,)), g.ConstantOfShape([40_000, 40_000])))
    onnx.save(g.model(), tmp_path / "model.onnx")
    assert "far larger than its weights" in refusal(tmp_path / "model.onnx")


def test_other_opset_is_refused(refusal, case):
    model = onnx.load(case.model)
    model.opset_import[0].CopyFrom(helper.make_opsetid("", 7))
    onnx.save(model, case.model)
    assert "its opset is 7" in refusal(case.model)


def test_damaged_model_is_compiled_or_refused(vpu_sim, tmp_path):
    def build(g):
        x = g.MaxPool(g.conv(g.input((1, 2, 6, 6)), 2, 2), kernel_shape=[2, 2], strides=[2, 2])
        x = g.Pad(g.Transpose(g.Concat(x, x, axis=1), perm=[0, 2, 3, 1]), [0, 1] * 4)
        g.output("y", g.Softmax(g.Reshape(g.Slice(x, [1], [3], [1]), [2, -1])))

    model, dice = write_case(build, tmp_path).model, random.Random(1)
    sound, statuses = model.read_bytes(), set()
    for _ in range(300):
        damaged = bytearray(sound)
        damaged[dice.randrange(len(sound))] = dice.choice((0, 1, 2, 3, 127, 255))
        model.write_bytes(damaged)
        result = vpu_sim("compile", model, "-o", tmp_path / "out.blob", errors="replace")
        assert result.returncode in (0, 2), result.stderr
        statuses.add(result.returncode)
    assert statuses == {0, 2}


def test_sweep_compiles_for_each_point(vpu_sim, case):
    sweep = json.loads(succeeds(vpu_sim("sweep", case.model, "--vary", "tiles=1,6", "--json", "-")))
    for tiles, row in zip((1, 6), sweep["rows"], strict=True):
        chip = f"--set=tiles={tiles}"
        assert row["device_us"] == pytest.approx(device_us(vpu_sim, compile_case(vpu_sim, case, chip), chip))
