import numpy as np
from openvino import opset14 as ops
from openvino_graph import Value

from kernel_cases import emits
from kernel_cases.by_name import operator

SSD_KERNELS = " ".join(
    f"detection_output_{step}" for step in ("decode_boxes", "sort", "nms_caffe", "collect_results")
)


def distinct_scores(g, shape):
    """Exact in fp16, so that rounding changes no order. If they run out, the rest are zeros."""
    scores = np.arange(0x3BFF, 0x1000, -1, dtype=np.uint16).view(np.float16).astype(np.float32)
    return g.random.permutation(np.pad(scores, (0, np.prod(shape)))[: np.prod(shape)]).reshape(shape)


def corners(g, count):
    low = g.uniform([count, 2], 0, 0.6)
    return np.hstack([low, low + g.uniform([count, 2], 0.2, 0.5)]).astype(np.float16).astype(np.float32)


def suppress(g, boxes, classes, kept, *thresholds, **attributes):
    """The CPU gives only the rows that are used."""
    batch, count, _ = boxes.shape
    scores = g.input(distinct_scores(g, [batch, classes, count]))
    limits = [np.float32(limit) if isinstance(limit, float) else limit for limit in thresholds]
    *tables, used = g.apply_all(
        ops.non_max_suppression,
        g.input(boxes),
        scores,
        np.int64(kept),
        *limits,
        output_type="i32",
        **attributes,
    )

    def padded(rows):
        return np.pad(rows, [(0, batch * classes * min(kept, count) - len(rows)), (0, 0)], constant_values=-1)

    return [*(Value(table.node, padded(table.exact), padded(table.rough)) for table in tables), used]


def suppressions(g):
    boxes = corners(g, 80).reshape(2, 40, 4)
    flipped = boxes.copy()
    flipped[:, ::2] = boxes[:, ::2][..., [2, 1, 0, 3]]
    half_of_each_other = np.float32([[[0, 0, 10, 20], [0, 0, 10, 10], [50, 50, 60, 60]]])
    return [
        *suppress(g, half_of_each_other, 1, 3, 0.5, 0.0),
        *suppress(g, half_of_each_other, 1, 3, 0.0, 0.0),
        *suppress(g, flipped, 3, 30, 0.3, 0.85),
        *suppress(g, boxes, 2, 50, 0.4, 0.0, box_encoding="center", sort_result_descending=False),
        *suppress(g, boxes[:1], 2, 12, 0.3, 0.6, 0.5, sort_result_descending=False),
    ]


@emits("nms", quick=True)
def nms(g):
    return suppressions(g)


@emits("nms", on="4000", release="2026.0.0")
def nms_with_thresholds_as_attributes(g):
    return suppressions(g)


@emits("nms", on="5020")
def nms_of_many_boxes_with_thresholds_as_inputs(g):
    overlap, score = (g.input(np.array([limit], np.float32)) for limit in (0.25, 0.125))
    return suppress(g, corners(g, 8400)[None], 1, 100, overlap, score)


def detect(g, priors, classes, *, batch=1, **attributes):
    attributes = {
        "background_label_id": 0,
        "code_type": "caffe.PriorBoxParameter.CENTER_SIZE",
        "confidence_threshold": 0.3,
        "keep_top_k": [20],
        "nms_threshold": 0.45,
        "normalized": True,
        "share_location": True,
        "top_k": 30,
        "variance_encoded_in_target": False,
    } | attributes
    boxes = corners(g, priors)
    if not attributes["normalized"]:
        boxes = np.round(boxes * np.float32([attributes["input_width"], attributes["input_height"]] * 2))
        boxes = np.pad(boxes, [(0, 0), (1, 0)])
    rows = [boxes] if attributes["variance_encoded_in_target"] else [boxes, g.uniform([priors, 4], 0.5, 1)]
    shifts = g.input(g.normal([batch, priors * 4 * (1 if attributes["share_location"] else classes)], 0.3))
    scores = g.input(distinct_scores(g, [batch, priors * classes]))
    return g.apply(ops.detection_output, shifts, scores, np.reshape(rows, [1, len(rows), -1]), attributes)


@emits(SSD_KERNELS + " detection_output_normalize")
def detection_output(g):
    in_pixels = {
        "normalized": False,
        "variance_encoded_in_target": True,
        "input_width": 64,
        "input_height": 48,
    }
    return [
        detect(g, 60, 7, clip_after_nms=True),
        detect(g, 20, 3, keep_top_k=[60], share_location=False, clip_before_nms=True, background_label_id=1),
        detect(g, 40, 2, background_label_id=-1, confidence_threshold=0.97, **in_pixels),
    ]


@emits(SSD_KERNELS, on="4000", release="2026.0.0")
@emits(SSD_KERNELS, on="3720 5020")
def detection_output_of_an_ssd(g):
    return detect(g, 1917, 91, top_k=100, keep_top_k=[100], confidence_threshold=0.001)


@emits("proposal")
def proposal(g):
    def propose(batch, image, **attributes):
        attributes = {
            "base_size": 16,
            "feat_stride": 8,
            "min_size": 12,
            "nms_thresh": 0.6,
            "post_nms_topn": 10,
            "pre_nms_topn": 60,
            "ratio": [0.5, 1.0, 2.0],
            "scale": [1.0, 2.0],
        } | attributes
        scores, shifts = distinct_scores(g, [batch, 12, 5, 7]), g.normal([batch, 24, 5, 7], 0.3)
        operands = g.input(scores), g.input(shifts), np.float32(image)
        return g.apply_all(operator("opset4", "Proposal"), *operands, **attributes)

    return [
        *propose(2, [40, 56, 1]),
        propose(1, [40, 56, 1, 1.5], post_nms_topn=50, nms_thresh=0.2, clip_before_nms=False)[0],
        *propose(1, [40, 56, 1], clip_before_nms=False, clip_after_nms=True, normalize=True),
        *propose(1, [40, 56, 1], framework="tensorflow", box_size_scale=2.0, box_coordinate_scale=4.0),
    ]


@emits("region_yolo reorg_yolo")
def yolo_layers(g):
    return [
        g.apply(ops.region_yolo, g.input([2, 27, 5, 6]), 4, 4, 3, True, [], 1, 3),
        g.apply(ops.region_yolo, g.input([1, 16, 5, 6]), 4, 3, 6, False, [0, 1], 1, 3),
        g.apply(ops.reorg_yolo, g.input([2, 8, 6, 4]), [2]),
        g.apply(ops.reorg_yolo, g.input([1, 18, 6, 9]), [3]),
    ]
