"""Draws the pictures of docs/performance.md."""

import math
import subprocess
from collections.abc import Sequence

from matrix import Entry
from results import OURS, Results

BLUE, RED = 0x1F5FA8, 0xC0392B


def draw(name: str, height: int, script: Sequence[str]) -> None:
    start = (
        f'set terminal pngcairo size 1000,{height} noenhanced font "DejaVu Sans,10"; set output "docs/figures/{name}"'
    )
    subprocess.run(["gnuplot"], input="\n".join([start, *script]), text=True, check=True)


def draw_ratios(entries: Sequence[Entry]) -> None:
    """A line for each feature, with a mark for each size under g++."""
    compared = [entry for entry in entries if not math.isnan(entry.ratio)]
    features = list(dict.fromkeys(entry.feature for entry in sorted(compared, key=lambda entry: entry.ratio)))
    labels = ", ".join(f'"{feature}" {place}' for place, feature in enumerate(features)).replace("%", "%%")
    script = [
        f'set ytics ({labels}) font ",8" scale 0; set yrange [-1:{len(features)}]; set grid lc rgb "#dddddd"',
        'set logscale x; set xrange [0.5:*]; set xlabel "Times as fast as the fastest peer"; set key bottom right',
        "set arrow from 2, graph 0 to 2, graph 1 nohead dt 2",
    ]
    for name, build in (("plain", "g++ -O2"), ("native", "g++ native")):
        points = (f"{entry.ratio} {features.index(entry.feature)}" for entry in compared if entry.build == build)
        script += [f"${name} << END", *points, "END"]
    script.append(f'plot $plain w p pt 7 lc rgb {BLUE} t "-O2", $native w p pt 6 lc rgb {RED} t "native"')
    draw("speed.png", 100 + 14 * len(features), script)


def draw_accuracy(results: Results) -> None:
    rows = {"linear, rho 0.6": "Linear marker", "natural spline, rho 0.6": "Natural spline marker"}
    script = [
        'set multiplot layout 1,2; set logscale xy; set format y "%.0e"; unset key; set grid lc rgb "#dddddd"',
        'set xrange [0.6:20000]; set yrange [1e-17:100]; set ytics 1e-16, 1e4; set xlabel "Nanoseconds a subject"',
        'set ylabel "Worst error of a log-contribution"',
    ]
    for row, title in rows.items():
        script.append("$points << END")
        for cell in results.cells:
            if cell.row == row and cell.subjects in (1, 3000):
                ours = cell.contender == OURS
                name = f"{OURS},\\n{'alone' if cell.subjects == 1 else 'cohort'}" if ours else cell.contender
                name = name.replace(" ", "\\n", 1)
                script.append(f'{cell.nanoseconds} {cell.error} "{name}" {BLUE if ours else RED}')
        script += [
            f'END\nset title "{title}, ρ = 0.6"',
            "plot $points u 1:2:4 w p pt 7 ps 1.4 lc rgb variable, "
            '$points u 1:2:3:4 w labels tc rgb variable center offset 0,1.9 font ",9"',
        ]
    draw("accuracy_time.png", 420, script)
