"""An unchanged OpenVINO program gets the right outputs from the device NPU."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openvino as ov
import pytest
from applications import TRACES, convolution, imported, normal
from openvino import opset13 as ops
from openvino.op.util import Variable, VariableInfo
from test_tensors import FP16_TOLERANCE, TOLERANCES, relative_error

PLATFORMS = ["3720", "4000", "5010", "5020"]
CAT = 285


def tensors(folder, pattern):
    return [np.load(file) for file in sorted(folder.glob(pattern))]


def errors_of(folders, blob):
    core, errors = ov.Core(), {}
    for folder in map(Path, folders):
        if blob:
            model = core.import_model((folder / blob).read_bytes(), "NPU")
        else:
            model = core.import_model(core.compile_model(folder / "model.xml", "NPU").export_model(), "NPU")
        inputs = tensors(folder, "input*.npy")
        # What an inference leaves in the chip's memories must not reach the next.
        model([np.full_like(x, np.nan if x.dtype.kind == "f" else 0) for x in inputs])
        pairs = zip(model(inputs).values(), tensors(folder, "output*.npy"), strict=True)
        errors[folder.name] = np.max([relative_error(got, expected) for got, expected in pairs])
    return errors


def check_cases(on_npu, folders, platform, blob=None):
    errors = on_npu(errors_of, folders, blob, options=["--platform", platform]).value
    assert len(errors) == len(folders) > 0
    assert {name: e for name, e in errors.items() if not e <= TOLERANCES.get(name, FP16_TOLERANCE)} == {}


@pytest.mark.parametrize("platform", PLATFORMS[:3])
def test_the_corpus_is_imported(on_npu, corpus, platform):
    check_cases(on_npu, sorted((corpus / "ops").iterdir()), platform, f"{platform}.blob")


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_model_is_compiled_and_exported(on_npu, corpus, platform):
    check_cases(on_npu, [corpus / "ops" / "concat-two-outputs"], platform)


@pytest.mark.slow
@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_corpus_is_compiled(on_npu, corpus, platform):
    check_cases(on_npu, sorted((corpus / "ops").iterdir()), platform)


def top_class(folder):
    return int(imported(f"{folder}/4000.blob")(np.load(f"{folder}/input0.npy"))[0].argmax())


def test_resnet18_names_the_cat(on_npu, corpus):
    assert on_npu(top_class, corpus / "nets" / "resnet18-int8").value == CAT


def count_wrong_answers():
    models = [imported(name) for name in ("tiny-cnn.4000.tiles2.blob", "long-chain.4000.blob")]
    inputs = [[normal(*model.input().shape, seed=seed) for seed in range(8)] for model in models]
    expected = [[model(x)[0] for x in xs] for model, xs in zip(models, inputs, strict=True)]
    assert not np.array_equal(*expected[0][:2])

    def work(which):
        wrong, queue = [], ov.AsyncInferQueue(models[which], 3)
        queue.set_callback(
            lambda request, y: wrong.append(not np.array_equal(request.get_output_tensor().data, y))
        )
        for x, y in 3 * list(zip(inputs[which], expected[which], strict=True)):
            queue.start_async([x], y)
        queue.wait_all()
        return wrong

    with ThreadPoolExecutor(4) as threads:
        answers = np.concatenate(list(threads.map(work, [0, 1, 0, 1]))).tolist()
    return sum(answers), len(answers)


def test_threads_models_and_requests_keep_their_own_tensors(on_npu):
    ended = on_npu(count_wrong_answers)
    assert ended.value == [0, 96]
    assert [report["application"]["inferences"] for report in ended.reports.values()] == [56, 56]


def running_total():
    x = ops.parameter([1, 16], np.float32, name="x")
    about = VariableInfo()
    about.data_shape, about.data_type, about.variable_id = x.partial_shape, x.element_type, "sum"
    state = Variable(about)
    total = ops.add(ops.read_value(ops.constant(np.zeros((1, 16), np.float32)), state), x)
    return ov.Model([ops.result(total)], [ops.assign(total, state)], [x])


def running_sums():
    request = ov.compile_model(running_total(), "NPU").create_infer_request()
    sums = [request.infer([np.ones((1, 16))])[0].mean().item() for _ in range(3)]
    request.reset_state()
    return [*sums, request.infer([np.ones((1, 16))])[0].mean().item()]


def test_a_state_lasts_until_it_is_reset(on_npu):
    assert on_npu(running_sums).value == [1, 2, 3, 1]


def bounded_softmax():
    x = ops.parameter(ov.PartialShape([1, ov.Dimension(1, 512), 64]), np.float32)
    return ov.Model([ops.softmax(x, 2)], [x], "softmax")


def error_against_the_cpu(form):
    model, shape, properties = {
        "batch": (convolution(4), (4, 16, 8, 8), {"NPU_BATCH_MODE": "PLUGIN"}),
        "more items than a socket holds": (convolution(-1), (600, 16, 8, 8), {}),
        "weightless": (convolution(), (1, 16, 8, 8), {"ENABLE_WEIGHTLESS": True}),
        "clocks": (convolution(), (1, 16, 8, 8), {"WORKLOAD_TYPE": "EFFICIENT"}),
    }[form]
    ov.save_model(model, "model.xml")
    got = ov.compile_model("model.xml", "NPU", properties)(normal(*shape))[0]
    assert got.shape == shape
    return relative_error(
        got, ov.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(normal(*shape))[0]
    )


@pytest.mark.parametrize("form", ["batch", "more items than a socket holds", "weightless", "clocks"])
def test_a_model_matches_the_cpu(on_npu, form):
    ended = on_npu(error_against_the_cpu, form)
    assert ended.value < FP16_TOLERANCE
    assert ended.reports.popitem()[1]["application"]["inferences"] == 1


def errors_at_changing_shapes():
    on_npu = ov.compile_model(bounded_softmax(), "NPU", {"NPU_COMPILATION_MODE": "DefaultHW"})
    on_cpu = ov.compile_model(bounded_softmax(), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return [relative_error(on_npu(x)[0], on_cpu(x)[0]) for x in (normal(1, n, 64) for n in (5, 512, 2))]


def test_a_shape_may_change_within_its_bounds(on_npu):
    assert all(error < FP16_TOLERANCE for error in on_npu(errors_at_changing_shapes).value)


def chain_of_requests():
    model = ov.compile_model(convolution(), "NPU", {"NPU_RUN_INFERENCES_SEQUENTIALLY": True})
    requests = [model.create_infer_request() for _ in range(3)]
    expected = normal(1, 16, 8, 8)
    requests[0].get_input_tensor().data[:] = expected
    for before, request in zip([None, *requests], requests, strict=False):
        if before:
            request.set_input_tensor(before.get_output_tensor())
        expected = ov.compile_model(convolution(), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(expected)[0]
    errors = []
    for _ in range(2):
        for request in requests:
            request.start_async()
        for request in requests:
            request.wait()
        errors.append(relative_error(requests[-1].get_output_tensor().data, expected))
    return errors


def test_requests_in_sequence_feed_one_another(on_npu):
    assert max(on_npu(chain_of_requests).value) < 3 * FP16_TOLERANCE


def use_the_cache_and_query():
    core = ov.Core()
    ov.save_model(convolution(), "model.xml")
    models = [core.compile_model("model.xml", "NPU", {"CACHE_DIR": "cache"}) for _ in range(2)]
    assert np.array_equal(*(model(normal(1, 16, 8, 8))[0] for model in models))
    return [model.get_property("LOADED_FROM_CACHE") for model in models], core.query_model(
        convolution(), "NPU"
    )


def test_openvinos_cache_and_query_work(on_npu):
    ended = on_npu(use_the_cache_and_query)
    were_cached, devices = ended.value
    assert were_cached == [False, True]
    assert devices["conv"] == "NPU"
    assert list(ended.reports) == ["pointwise"]


def outputs_for(blob):
    return imported(blob)(np.load("x.npy"))[0].tolist()


def test_the_outputs_are_those_of_run_and_need_no_compiler(on_npu, vpu_sim, tmp_path):
    blob = TRACES / "residual-int8.4000.blob"
    np.save(tmp_path / "x.npy", normal(1, 16, 56, 56).astype(np.float16))
    vpu_sim("run", blob, "--input", tmp_path / "x.npy", "--output-dir", tmp_path / "out", check=True)
    ended = on_npu(outputs_for, blob, PATH="", VPU_SIM_PYTHON="none", XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert [ended.value] == [y.tolist() for y in tensors(tmp_path / "out", "*.npy")]
    assert not (tmp_path / "cache").exists()
