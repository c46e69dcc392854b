"""Each of ONNX's node tests gives the right values through a package, or is refused."""

import random
from collections import Counter

import numpy as np
import pytest
from node_cases import node_cases
from split_models import reference

import vpu_sim
from vpu_sim._partition.folding import is_random

TOLERANCE = 5e-3
SHARES = 16


def is_close(got, wanted):
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return False
    if wanted.dtype.kind != "f":
        return np.array_equal(got, wanted)
    finite = np.isfinite(wanted)
    error = np.linalg.norm(got[finite].astype(float) - wanted[finite])
    same_specials = np.array_equal(got[~finite], wanted[~finite], equal_nan=True)
    return same_specials and error <= TOLERANCE * np.linalg.norm(wanted[finite].astype(float))


def are_right(outputs, case):
    """Where ONNX Runtime differs from ONNX's own figures, either will do."""
    if any(map(is_random, case.model.graph.node)) and not any(
        n.op_type == "Dropout" for n in case.model.graph.node
    ):
        return all(outputs[name].shape == wanted.shape for name, wanted in case.outputs.items())
    if all(is_close(outputs[name], wanted) for name, wanted in case.outputs.items()):
        return True
    return all(is_close(outputs[name], wanted) for name, wanted in reference(case.model, case.inputs).items())


def verdict(case):
    try:
        package = vpu_sim.compile(case.model, min_ops_per_byte=0)
        result = package.simulate(case.inputs, threads=1)
    except vpu_sim.BadInput:
        return "refused"
    if not are_right(result.outputs, case):
        return "wrong"
    if any("are the CPU's" in notice for notice in result.notices):
        return "right by a stand-in"
    return (
        "right on the NPU" if any(part["device"] == "npu" for part in package.parts) else "right on the CPU"
    )


def verdicts(name):
    """As it stands, and with constants for all inputs but the first."""
    case = node_cases()[name]
    found = {name: verdict(case)}
    if len(case.inputs) > 1:
        found[f"{name} with constants"] = verdict(case.with_inputs(1))
    return found


def require_none_wrong(names):
    found = {form: said for name in names for form, said in verdicts(name).items()}
    print(dict(Counter(found.values())))
    assert not [form for form, said in found.items() if said == "wrong"]
    assert "right on the NPU" in found.values()


def test_some_node_tests():
    delicate = ["sce_small_loss_float32_sum_expanded", "softmax_large_number"]
    require_none_wrong(delicate + random.Random(1).sample(sorted(node_cases()), 32))


@pytest.mark.slow
@pytest.mark.parametrize("share", range(SHARES))
def test_all_node_tests(share):
    require_none_wrong(sorted(node_cases())[share::SHARES])
