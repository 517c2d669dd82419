"""Draws our speed over each peer's as bars on a log scale. They start at 1, so a loss runs to the left."""

import math
from collections.abc import Mapping, Sequence
from html import escape

from harness import Figure, short

TOP, LINE, JOBS, SCALE, MARGIN = 66, 22, 30, 370, 70
LETTER = 6.4  # The mean width of one.
INK, FAINT, RULE, WIN, LOSS = "#1f2328", "#59636e", "#d1d9e0", "#0969da", "#d1500f"


def text(x: float, y: float, words: str, colour: str = INK, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}"{style and " " + style}>{escape(words)}</text>'


def label(ratio: float) -> str:
    factor = max(ratio, 1 / ratio)
    rounded = f"{factor:.1f}" if factor < 10 else f"{factor:,.0f}"
    return f"{rounded}×" if ratio >= 1 else f"{rounded}× slower"


def svg(groups: Mapping[str, Sequence[Figure]]) -> str:
    """It has a background of its own, and so reads the same on a light page and a dark one."""
    everything = [figure for figures in groups.values() for figure in figures]
    powers = [math.log10(figure.value) for figure in everything]
    low, high = min(0, *powers), max(1, *powers)
    bottom = TOP + LINE * (len(powers) + len(groups))
    peers = JOBS + LETTER * max(len(figure.what) + 2 for figure in everything)
    left = peers + LETTER * max(len(figure.peer) + 2 for figure in everything)
    width = round(left + SCALE + MARGIN)

    def place(power: float) -> float:
        return left + SCALE * (power - low) / (high - low)

    def bar(y: float, figure: Figure) -> list[str]:
        start, end = sorted((place(0), place(math.log10(figure.value))))
        colour = WIN if figure.value >= 1 else LOSS
        return [
            text(JOBS, y, figure.what.replace("`", "")),
            text(peers, y, figure.peer, FAINT),
            f'<rect x="{start:.1f}" y="{y - 12}" width="{end - start:.1f}" height="15" fill="{colour}"/>',
            text(end + 6, y, label(figure.value), colour, 'font-weight="600"'),
        ]

    height = bottom + 40
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="Helvetica, Arial, sans-serif" font-size="13">',
        f'<rect x="0.5" y="0.5" width="{width - 1}" height="{height - 1}" rx="6" fill="#fff" stroke="{RULE}"/>',
        text(18, 30, "The speed of mrfkit over each peer's", INK, 'font-size="17" font-weight="600"'),
        text(18, 50, "Side by side on one machine, in CPU time, on a logarithmic scale", FAINT),
    ]
    for power in range(math.ceil(low), math.floor(high) + 1):
        parts.append(f'<path d="M{place(power):.1f} {TOP}V{bottom + 6}" stroke="{RULE if power else INK}"/>')
        parts.append(text(place(power), bottom + 24, f"{short(10.0**power)}×", FAINT, 'text-anchor="middle"'))
    y = TOP - 4
    for title, figures in groups.items():
        parts.append(text(18, y := y + LINE, title, INK, 'font-weight="600"'))
        for figure in figures:
            parts += bar(y := y + LINE, figure)
    return "\n".join([*parts, "</svg>\n"])
