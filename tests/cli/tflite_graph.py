"""Writes a TFLite model of one convolution, with the field numbers of its schema."""

import flatbuffers
import numpy as np

CONV_2D, CONV_2D_OPTIONS, VALID, RELU = 3, 1, 1, 1


def pointwise_convolution(weights, bias, side):
    """`y = relu(x @ weights.T + bias)`, where `x` is 1 x side x side x channels."""
    builder = flatbuffers.Builder()

    def table(*fields):
        """Each field is None, the offset of an object, or a type and a number."""
        builder.StartObject(len(fields))
        for slot, field in enumerate(fields):
            if isinstance(field, tuple):
                getattr(builder, f"Prepend{field[0]}Slot")(slot, field[1], 0)
            elif field is not None:
                builder.PrependUOffsetTRelativeSlot(slot, field, 0)
        return builder.EndObject()

    def tables(*offsets):
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    def integers(*values):
        return builder.CreateNumpyVector(np.array(values, np.int32))

    def tensor(name, shape, buffer=0):
        return table(integers(*shape), None, ("Uint32", buffer), builder.CreateString(name))

    outputs, inputs = weights.shape
    tensors = tables(
        tensor("x", [1, side, side, inputs]),
        tensor("weights", [outputs, 1, 1, inputs], 1),
        tensor("bias", [outputs], 2),
        tensor("y", [1, side, side, outputs]),
    )
    options = table(("Int8", VALID), ("Int32", 1), ("Int32", 1), ("Int8", RELU))
    operator = table(None, integers(0, 1, 2), integers(3), ("Uint8", CONV_2D_OPTIONS), options)
    graph = table(tensors, integers(0), integers(3), tables(operator), builder.CreateString("main"))
    constants = (table(builder.CreateByteVector(data.astype("<f4").tobytes())) for data in (weights, bias))
    code = table(("Int8", CONV_2D), None, None, ("Int32", CONV_2D))
    model = table(("Uint32", 3), tables(code), tables(graph), None, tables(table(), *constants))
    builder.Finish(model, b"TFL3")
    return bytes(builder.Output())
