"""Seeds whose blobs do not compute their models, each with what its descriptors show.

These faults need a coincidence of shapes, so the generator cannot leave their forms out. A seed belongs here
only once the fault has been found in the blob itself.
"""

MISCOMPILED = {
    257: "a sum is cut between the tiles by rows, and joined by channels",
    286: "a slice that becomes a converting DMA loses its strides",
    610: "a reversed batch is copied as if its items were interleaved",
    695: "the middle of an average pool is written one row early into the padded tensor",
    926: "bytes are made floats, and then bytes again without their scale",
    1174: "a clamp before a sigmoid becomes the clamp after the lookup table",
    1224: "two invocations of dequantize have each other's scales",
    1401: "the constant that pads a quantised tensor has two other values",
    1680: "a change of layout copies 128 of each channel's 160 elements",
    1728: "the second tile's window starts at row 0 of the whole input",
    1752: "spreading the single row of a transposed convolution copies a second one",
    1810: "the slope that replaces an average pool's scale lacks that scale",
    1882: "topk has the strides of the whole output, and its part is read as dense",
    1946: "a slice that becomes a converting DMA loses its strides",
    2112: "the copies of a roll have a stride of 111 rows",
    2185: "a ReLU goes into a quantiser with a range for each channel, which is then dropped",
}
