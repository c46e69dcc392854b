"""Between .npy files and the tensors of an inference request."""

from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from .protocol import Json, Refusal

Array = NDArray[Any]

# A blob has a port for a state before the inference, and one for it afterwards.
STATE_BEFORE, STATE_AFTER = "vpux_ie_read_value_", "vpux_ie_assign_"


def name_of(port: ov.ConstOutput) -> str:
    return str(port.any_name if port.names else port.node.friendly_name)


def set_shapes(request: ov.InferRequest, shapes: list[str]) -> None:
    """One without a name is for the next dynamic input. The others stay at their bounds."""
    open_ports = [port for port in request.model_inputs if port.partial_shape.is_dynamic]
    for shape in shapes:
        name, _, text = shape.rpartition("=")
        port = next((port for port in open_ports if not name or name in port.names), None)
        sizes = [int(size) for size in text.split("x") if size.isdecimal() and len(size) < 10]
        if port is None or not port.partial_shape.compatible(ov.PartialShape(sizes)):
            raise Refusal(f"the shape {shape} fits none of its dynamic inputs")
        open_ports = [other for other in open_ports if other is not port]
        request.get_tensor(port).shape = sizes


def read_samples(path: Path, name: str, is_stacked: bool) -> Array:
    with path.open("rb") as file:
        try:
            array = np.lib.format.read_array(file, allow_pickle=False)
        except Exception as error:
            raise Refusal(f"{name} is not a .npy file of numbers") from error
    return np.atleast_1d(array) if is_stacked else array[np.newaxis]


def copy_into(tensor: ov.Tensor, array: Array, name: str) -> None:
    room = tensor.data
    if array.dtype == np.uint8 and array.shape == (room.nbytes,):
        array = array.view(room.dtype).reshape(room.shape)
    elif (array.dtype, array.shape) != (room.dtype, room.shape) or tensor.element_type == ov.Type.bf16:
        raise Refusal(
            f"the input '{name}' is {tensor.element_type.get_type_name()} {tensor.shape} or its "
            f"{room.nbytes} bytes, and the tensor given for it is {array.dtype} {list(array.shape)}"
        )
    room[...] = array


class Inputs:
    """A job's input files. One without a `tensor` is for the next of the blob's inputs."""

    def __init__(self, request: ov.InferRequest, files: list[Json], cache: Path, is_stacked: bool) -> None:
        names = [name_of(port) for port in request.model_inputs]
        aliases = {alias: index for index, port in enumerate(request.model_inputs) for alias in port.names}
        names += [STATE_BEFORE + state.name for state in request.query_state()]
        aliases = {name: index for index, name in enumerate(names)} | aliases
        self._names, self._samples = names, dict[int, Array]()
        for file in files:
            waiting = [index for index in range(len(names)) if index not in self._samples]
            index = aliases.get(file["tensor"], -1) if "tensor" in file else min(waiting, default=-1)
            if index not in waiting:
                raise Refusal(f"{file['name']} is for none of its inputs, or for one again; it has {names}")
            self._samples[index] = read_samples(cache / file["sha256"], file["name"], is_stacked)
        missing = [names[index] for index in range(len(request.model_inputs)) if index not in self._samples]
        if files and missing:
            raise Refusal(f"no tensor is given for the input '{missing[0]}'")
        counts = {len(samples) for samples in self._samples.values()} or {1}
        if len(counts) > 1 or 0 in counts:
            raise Refusal("the inputs must have the same number of samples, and at least one")
        self.count = counts.pop()

    def fill(self, request: ov.InferRequest, sample: int) -> None:
        tensors, states = request.input_tensors, request.query_state()
        request.reset_state()
        for index, samples in self._samples.items():
            if index < len(tensors):
                copy_into(tensors[index], samples[sample], self._names[index])
            else:
                state = states[index - len(tensors)]
                value = ov.Tensor(state.state.element_type, state.state.shape)
                copy_into(value, samples[sample], self._names[index])
                state.state = value
        random = np.random.default_rng(0)
        for tensor in () if self._samples else tensors:
            # Noise, as zeros would flatter sparse activations. Ones are fit to be indices and masks.
            if tensor.element_type in (ov.Type.f16, ov.Type.f32, ov.Type.u8):
                scale = 256 if tensor.element_type == ov.Type.u8 else 1
                tensor.data[...] = scale * random.random(tensor.data.shape, np.float32)
            else:
                tensor.data[...] = 1


def outputs_of(request: ov.InferRequest) -> list[tuple[str, ov.Tensor]]:
    named = [(name_of(port), request.get_tensor(port)) for port in request.model_outputs]
    return named + [(STATE_AFTER + state.name, state.state) for state in request.query_state()]


def compute(request: ov.InferRequest, inputs: Inputs) -> tuple[list[Json], list[Array]]:
    """The name, type and shape of each output, and its samples."""
    forms: list[Json] = []
    samples = []
    for sample in range(inputs.count):
        inputs.fill(request, sample)
        request.infer(share_outputs=True)
        outputs = outputs_of(request)
        own = [
            {"name": n, "type": t.element_type.get_type_name(), "shape": list(t.shape)} for n, t in outputs
        ]
        if own != (forms := forms or own):
            raise Refusal("the samples give an output different shapes")
        samples.append([tensor.data.copy() for _, tensor in outputs])
    return forms, [np.stack(arrays) for arrays in zip(*samples, strict=True)]
