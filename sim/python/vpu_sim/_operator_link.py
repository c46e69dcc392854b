"""Serves this process's operators to the program; sim/input/operators/loading.cpp is the other end."""

import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from ._channel import Answer, Json, converse
from ._errors import BadInput
from ._operator_registry import (
    DslOperator,
    FormulaOperator,
    OperatorCall,
    PluginOperator,
    PythonOperator,
    TensorType,
    registry,
)

COMMANDS_WITH_OPERATORS = {"run", "compile", "check", "kpi", "diff", "sweep", "deploy"}

# By the program's names. NumPy has no bfloat16, and the program no bool or float64.
DTYPES = {"f32": "float32", "f16": "float16", "i64": "int64", "i32": "int32", "u32": "uint32"}
DTYPES |= {"i16": "int16", "i8": "int8", "u8": "uint8"}
TYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()} | {"bool": "u8", "float64": "f32"}


def types_from_json(tensors: Sequence[Json]) -> list[TensorType]:
    for tensor in tensors:
        if tensor["type"] not in DTYPES:
            raise BadInput(f"NumPy has no tensors of type {tensor['type']}")
    return [TensorType(np.dtype(DTYPES[tensor["type"]]), tuple(tensor["shape"])) for tensor in tensors]


def types_to_json(types: Sequence[TensorType]) -> list[Json]:
    for dtype, _ in types:
        if dtype.name not in TYPE_NAMES:
            raise BadInput(f"the NPU has no tensors of type {dtype}")
    return [{"type": TYPE_NAMES[dtype.name], "shape": shape} for dtype, shape in types]


def attribute_value(attribute: Json) -> object:
    kind, content = attribute["kind"], bytes(attribute["bytes"])
    if kind == "string":
        return content.decode(errors="surrogateescape")
    values = np.frombuffer(content, np.int64 if kind.startswith("int") else np.float32).tolist()
    return values if kind.endswith("s") else values[0]


def call_from_json(call: Json) -> OperatorCall:
    attributes = {key: attribute_value(value) for key, value in call["attributes"].items()}
    return OperatorCall(types_from_json(call["inputs"]), types_from_json(call["outputs"]), attributes)


class OperatorService:
    """Each of the program's processes sends a connection through the door, and gets a thread."""

    def __init__(self, door: socket.socket, operators: Mapping[str, PythonOperator | PluginOperator]) -> None:
        self._door = door
        self._operators = dict(operators)
        self.failures: list[BadInput] = []
        self._kernels = {
            name: each.service() for name, each in operators.items() if isinstance(each, DslOperator)
        }

    def serve(self) -> None:
        """Until the door is shut."""
        while descriptors := socket.recv_fds(self._door, 1, 1)[1]:
            connection = socket.socket(fileno=descriptors[0])
            connection.set_inheritable(False)
            connection.setblocking(True)  # whatever socket.setdefaulttimeout says
            threading.Thread(target=converse, args=[connection, self._answer], daemon=True).start()

    def _answer(self, question: Json, inputs: list[bytearray]) -> Answer:
        try:
            return self._call(question, inputs)
        except BadInput as error:
            self.failures.append(error)
            raise

    def _call(self, question: Json, inputs: list[bytearray]) -> Answer:
        if question["ask"] == "operators":
            return {"operators": list(map(entry_of, self._operators.values()))}, []
        operator, call = self._operators[question["operator"]], call_from_json(question["call"])
        assert isinstance(operator, PythonOperator)
        if question["ask"] == "outputs":
            return {"outputs": types_to_json(operator.infer_outputs(call))}, []
        arrays = [
            np.frombuffer(content, dtype).reshape(shape)
            for content, (dtype, shape) in zip(inputs, call.inputs, strict=bool(inputs))
        ]
        if not isinstance(operator, FormulaOperator):
            return self._kernels[operator.name](question, arrays)
        if question["ask"] == "cycles":
            return {"cycles": repr(operator.count_cycles(call))}, []
        return {}, [array.tobytes() for array in operator.compute(call, arrays)]


def entry_of(operator: PythonOperator | PluginOperator) -> Json:
    if isinstance(operator, PluginOperator):
        return {"name": operator.name, "plugin": str(operator.file)}
    return {
        "name": operator.name,
        "cut": operator.cut,
        "whole_inputs": operator.whole_inputs,
        "is_dsl": isinstance(operator, DslOperator),
    }


def is_remote(arguments: Sequence[str]) -> bool:
    return any(argument.partition("=")[0] == "--target" for argument in arguments)


@contextmanager
def serving_operators(arguments: Sequence[str]) -> Iterator[list[int]]:
    """Gives the descriptor that the program has to inherit, if the command can use any operator.

    A refusal that a user's exception caused gets that as its cause, for the sake of its traceback.
    """
    if not registry or arguments[0] not in COMMANDS_WITH_OPERATORS or is_remote(arguments):
        yield []
        return
    door, programs_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with door, programs_end:
        door.setblocking(True)
        programs_end.setblocking(True)
        service = OperatorService(door, registry)
        doorman = threading.Thread(target=service.serve, daemon=True)
        doorman.start()
        try:
            yield [programs_end.fileno()]
        except BadInput as error:
            error.__cause__ = service.failures[0].__cause__ if service.failures else None
            raise
        finally:
            door.shutdown(socket.SHUT_RDWR)
            doorman.join()
