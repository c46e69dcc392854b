"""The probes' way to write ONNX models, with the layers that only tests need."""

import numpy as np

from vpu_sim._calibration import graph


class Graph(graph.Graph):
    def batch_norm(self, x, channels):
        variance, mean = self.scale_and_bias(channels)
        return self.BatchNormalization(x, *self.scale_and_bias(channels), mean, variance)

    def group_norm(self, x, shape, groups):
        grouped = self.Reshape(x, [1, groups, -1])
        normal = self.Reshape(self.InstanceNormalization(grouped, np.ones(groups), np.zeros(groups)), shape)
        scale, bias = self.scale_and_bias(shape[1], 1, 1)
        return self.Add(self.Mul(normal, scale), bias)

    def rms_norm(self, x, width):
        root = self.Sqrt(self.Add(self.ReduceMean(self.Pow(x, 2.0), [-1]), 1e-5))
        return self.Mul(self.Mul(x, self.Div(1.0, root)), self.scale_and_bias(width)[0])

    def silu(self, x):
        return self.Mul(x, self.Sigmoid(x))
