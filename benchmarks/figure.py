"""Every turn's latency as a dot, one row for each way of calling.

Run: python -m benchmarks.figure JSON... > latency.svg, with files from `benchmarks.latency --save`.
"""

import argparse
import json
import math
from html import escape
from pathlib import Path
from statistics import median

_WIDTH, _LEFT, _ROW, _TOP = 760, 170, 64, 44


def strip_chart(latencies_ms: dict[str, list[float]]) -> str:
    end_ms = 500 * math.ceil(max(map(max, latencies_ms.values())) / 500)
    bottom = _TOP + _ROW * len(latencies_ms)

    def x(ms: float) -> float:
        return round(_LEFT + ms / end_ms * (_WIDTH - _LEFT - 40), 1)

    def text(at_x: float, at_y: float, words: str, anchor: str = "middle", weight: int = 400) -> str:
        style = f'text-anchor="{anchor}" font-weight="{weight}"'
        return f'<text x="{at_x}" y="{at_y}" {style}>{escape(words)}</text>'

    shapes = [
        text(16, 24, "End of speech to the reply's first sound, each turn and the median", "start", 600)
    ]
    for ms in range(0, end_ms + 1, 500 if end_ms <= 4000 else 1000):
        shapes.append(f'<path d="M{x(ms)} {_TOP}V{bottom}" stroke="#e2e5ea"/>')
        shapes.append(text(x(ms), bottom + 18, f"{ms / 1000:g} s"))
    for row, (name, values) in enumerate(latencies_ms.items()):
        y, middle = _TOP + _ROW * row + 38, median(values)
        colour = "#8a8f99" if "peer" in name else "#0b7fd4"
        shapes += [
            f'<circle cx="{x(ms)}" cy="{y + turn * 7 % 21 - 10}" r="3.5" fill="{colour}" opacity=".55"/>'
            for turn, ms in enumerate(values)
        ]
        shapes.append(f'<path d="M{x(middle)} {y - 16}v32" stroke="#1c2026" stroke-width="2"/>')
        shapes += [
            text(_LEFT - 14, y + 4, name, "end"),
            text(x(middle), y - 21, f"{middle:.0f} ms", weight=600),
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 32}" font-size="14" '
        'font-family="system-ui, sans-serif" fill="#1c2026"><rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("saved", nargs="+", type=Path)
    runs = [json.loads(path.read_text()) for path in parser.parse_args().saved]
    print(strip_chart({name: values for run in runs for name, values in run.items()}), end="")


if __name__ == "__main__":
    main()
