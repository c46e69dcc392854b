"""Splits an ONNX model into parts for the NPU and the CPU. Only this folder needs the `onnx` package."""
