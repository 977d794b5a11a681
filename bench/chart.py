"""Draws ratios as a bar chart in SVG."""

from xml.sax.saxutils import escape

LEFT, WIDTH, ROW, TOP = 270, 440, 30, 44


def draw(title: str, bars: list[tuple[str, float]]) -> str:
    unit = WIDTH / max(1, *(ratio for _, ratio in bars))
    bottom = TOP + ROW * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 60}" height="{bottom + 30}"',
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="12" y="24" font-size="15" font-weight="bold">{escape(title)}</text>',
    ]
    for number, (name, ratio) in enumerate(bars):
        y = TOP + ROW * number
        parts += [
            f'<text x="{LEFT - 10}" y="{y + 15}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{ratio * unit:.0f}" height="21" fill="#1f6f8b"/>',
            f'<text x="{LEFT + ratio * unit + 6:.0f}" y="{y + 15}" font-weight="bold">{ratio:.1f}x</text>',
        ]
    level = f"{LEFT + unit:.0f}"
    parts += [
        f'<path d="M{level} {TOP - 6}V{bottom}" stroke="#d1495b" stroke-width="2" stroke-dasharray="4 3"/>',
        f'<text x="{level}" y="{bottom + 16}" text-anchor="middle" fill="#d1495b">by hand</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)
