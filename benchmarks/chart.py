"""Draw grouped bars as SVG."""

_COLOURS = {"ours": "#0b7a75", "sequential": "#9aa5b1", "async": "#c9d1d9"}
_LABELS = {"ours": "sqsd-lambda", "sequential": "Powertools, sequential", "async": "Powertools, async"}


def chart(groups: dict[str, dict[str, float]]) -> str:
    """Each group has its own scale. Values are in milliseconds."""
    parts, y = [], 4
    for title, bars in groups.items():
        y += 26
        parts.append(f'<text x="16" y="{y}" font-weight="bold">{title}</text>')
        for name, value in bars.items():
            y += 22
            width = max(2, round(420 * value / max(bars.values())))
            parts.append(f'<text x="176" y="{y}" text-anchor="end">{_LABELS[name]}</text>')
            parts.append(f'<rect x="184" y="{y - 13}" width="{width}" height="16" fill="{_COLOURS[name]}"/>')
            parts.append(f'<text x="{190 + width}" y="{y}">{value:.3g} ms</text>')
        y += 6
    font = 'font-family="sans-serif" font-size="13"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="690" height="{y + 12}" {font}>'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>", ""])
