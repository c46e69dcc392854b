"""The kernels of examples/kernels, and what NumPy makes of their inputs."""

import numpy as np
from custom_models import ROOT, in_half

import vpu_sim
from vpu_sim._operator_registry import registry

EXAMPLES = ROOT / "examples/kernels"


def example(name):
    if f"com.example.{name}" not in registry:
        for file in EXAMPLES.glob("*.py"):
            vpu_sim.load_operators(file)
    return registry[f"com.example.{name}"]


def normal(*shape, seed=0):
    return in_half(np.random.default_rng(seed).normal(0, 2, shape))


def gelu(x):
    return 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def mvn(x, epsilon=1e-5):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + epsilon)


def assert_gelu(actual, x):
    """Below zero, 1 + tanh cancels to a few of fp16's steps of 2^-11."""
    np.testing.assert_allclose(actual, gelu(x), rtol=2e-3, atol=1e-3)


def assert_softmax(actual, x):
    """An exponent near -16 is itself rounded by up to 2^-7."""
    np.testing.assert_allclose(actual, softmax(x), rtol=1e-2, atol=1e-7)


def assert_mvn(actual, x, epsilon=1e-5):
    np.testing.assert_allclose(actual, mvn(x, epsilon), rtol=1e-3, atol=1e-4)
