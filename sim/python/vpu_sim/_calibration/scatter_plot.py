"""Draws predictions against measurements as SVG, on logarithmic axes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

SIDE = 320
LEFT, RIGHT, TOP, BOTTOM = 64, 20, 48, 48
PANELS_ACROSS = 2
OUR_COLOUR, INTEL_COLOUR = "#0b62a4", "#c8551b"


@dataclass(frozen=True)
class Panel:
    title: str
    subtitle: str
    points: Sequence[tuple[float, float]]  # measured, predicted


def tick_label(decade: int) -> str:
    prefix = min(max(decade, 0) // 3, 3)
    return f"{10.0 ** (decade - 3 * prefix):g}{('', 'k', 'M', 'G')[prefix]}"


def panel_elements(panel: Panel, decades: range, unit: str, colour: str) -> Iterator[str]:
    def position(value: float) -> int:
        share = (math.log10(value) - decades[0]) / (decades[-1] - decades[0])
        return round(SIDE * min(max(share, 0), 1))

    yield f'<text y="-28" font-size="14" font-weight="bold">{escape(panel.title)}</text>'
    yield f'<text y="-10">{escape(panel.subtitle)}</text>'
    for decade in decades:
        at, label = position(10.0**decade), tick_label(decade)
        yield f'<path d="M{at} 0V{SIDE}M0 {SIDE - at}H{SIDE}" stroke="#ddd"/>'
        yield f'<text x="{at}" y="{SIDE + 16}" text-anchor="middle">{label}</text>'
        yield f'<text x="-6" y="{SIDE - at + 4}" text-anchor="end">{label}</text>'
    yield f'<text x="{SIDE // 2}" y="{SIDE + 36}" text-anchor="middle">measured {unit}</text>'
    upright = f"translate(-46 {SIDE // 2}) rotate(-90)"
    yield f'<text transform="{upright}" text-anchor="middle">predicted {unit}</text>'
    yield f'<path d="M0 {SIDE}L{SIDE} 0" stroke="#888"/>'
    pixels = sorted({(position(x), SIDE - position(y)) for x, y in panel.points})
    dots = "".join(f"M{x} {y}h0" for x, y in pixels)
    width = 2 if len(panel.points) > 1000 else 4 if len(panel.points) > 30 else 7
    yield f'<path d="{dots}" stroke="{colour}" stroke-width="{width}" stroke-linecap="round"/>'


def scatter_svg(panels: Sequence[Panel], unit: str) -> str:
    """The panels in a grid, on the same axes. All values must be positive."""
    logarithms = [math.log10(value) for panel in panels for point in panel.points for value in point]
    measured = logarithms[::2]
    lowest = max(math.floor(min(logarithms)), math.floor(min(measured)) - 1)
    decades = range(lowest, math.floor(max(measured)) + 2)
    width, height = LEFT + SIDE + RIGHT, TOP + SIDE + BOTTOM
    columns, rows = min(len(panels), PANELS_ACROSS), math.ceil(len(panels) / PANELS_ACROSS)
    size = f'width="{width * columns}" height="{height * rows}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f'<rect {size} fill="white"/>',
    ]
    for index, panel in enumerate(panels):
        row, column = divmod(index, PANELS_ACROSS)
        lines.append(f'<g transform="translate({column * width + LEFT} {row * height + TOP})">')
        colour = INTEL_COLOUR if "Intel" in panel.title else OUR_COLOUR
        lines.extend(panel_elements(panel, decades, unit, colour))
        lines.append("</g>")
    return "\n".join([*lines, "</svg>\n"])
