"""Writes the benchmark's results into the manual, between its `generated` marks.

Usage, from the project's root: report.py FOLDER conditional|joint
"""

import json
import math
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import matrix
from costs import COMPILERS, DEBUG_FIT, Cost
from matrix import Entry
from plots import draw_accuracy, draw_ratios
from results import BUILDS, OURS, PBC, Results, read_builds, read_r

MILLION = 1_000_000
CGD = 128

# The tasks of the manual's table: each one's words, and its feature and size in the matrix.
TASKS = (
    ("One cumulative hazard, linear marker", "H, linear, rho 1.3", 1),
    ("One quantile, linear marker", "quantile, linear, rho 1.3", 1),
    ("One contribution, your own function", "function marker, rho 1.3", 1),
    ("Log-likelihood of 3,000, linear markers", "linear, rho 3", 3000),
    ("Log-likelihood of 3,000, spline markers", "natural spline, rho 1.3", 3000),
    ("Gradient of 3,000, linear markers", "gradient, linear", 3000),
    ("Marginal gradient of 3,000", "marginal gradient", 3000),
    ("PBC fit, no marker", "fit, no marker", PBC),
    ("PBC fit, one marker", "fit, default", PBC),
    ("PBC fit, spline mean", "fit, spline mean", PBC),
    ("PBC fit, penalised baseline", "fit, penalised baseline", PBC),
    ("PBC fit, one marker and two causes", "fit, one marker, two causes", PBC),
    ("PBC fit, three markers", "fit, three markers", PBC),
    ("PBC fit, five markers", "fit, five markers", PBC),
    ("PBC fit, three markers and two causes", "fit, three markers, two causes", PBC),
    ("PBC fit, a Gaussian and a binary marker", "fit, a Gaussian and a binary marker", PBC),
    ("Recurrent events with a frailty", "fit, recurrent events with a frailty", CGD),
    ("1,000 effective draws, one marker", "1,000 effective draws, one marker", PBC),
    ("1,000 effective draws, three markers", "1,000 effective draws, three markers", PBC),
    ("One patient's survival, with intervals", "predict survival with intervals", 1),
    ("One patient's incidence from three markers", "predict incidence with intervals, three markers", 1),
    ("AUC from the PBC fit", "AUC from a fit", PBC),
    ("AUC and Brier score of a million risks", "score given risks", MILLION),
    ("Simulating 3,000 subjects", "simulate a study", 3000),
)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def rounded(value: float, digits: int = 2) -> str:
    return "–" if math.isnan(value) else f"{float(f'{value:.{digits}g}'):,g}"


def duration(nanoseconds: float) -> str:
    if math.isnan(nanoseconds):
        return "**failed**"
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= size:
            return f"{rounded(nanoseconds / size)} {unit}"
    return f"{rounded(nanoseconds)} ns"


def tasks(entries: Sequence[Entry]) -> str:
    found = {(entry.feature, entry.subjects, entry.build): entry for entry in entries}

    def line(words: str, feature: str, subjects: int) -> list[str]:
        plain, native = (found[feature, subjects, build] for build in ("g++ -O2", "g++ native"))
        times = (plain.nanoseconds, plain.peer_nanoseconds, native.nanoseconds)
        ours, theirs, ours_native = (duration(subjects * time) for time in times)
        return [words, ours, plain.peer, theirs, f"{rounded(plain.ratio)}×", ours_native]

    header = ["Task", "Time at -O2", "Fastest peer", "Its time", "Ratio", "Time, native"]
    return table(header, (line(*task) for task in TASKS if (*task[1:], "g++ -O2") in found))


def slow_features(entries: Sequence[Entry]) -> str:
    """Each feature that is under twice as fast as its peer somewhere, with its worst ratio in each build."""

    def worst(feature: str, build: str) -> str:
        return f"{rounded(min(entry.ratio for entry in entries if (entry.feature, entry.build) == (feature, build)))}×"

    slow = dict.fromkeys(entry.feature for entry in entries if entry.ratio < 1.95)
    return table(["Feature", *BUILDS.values()], ([name, *(worst(name, b) for b in BUILDS.values())] for name in slow))


def threads(results: Results) -> str:
    def line(row: str) -> list[str]:
        alone = results.ours(row)[0]
        one, two = (results.time(row, who, alone.subjects) * alone.subjects for who in (OURS, "two threads"))
        return [row.removeprefix("threads: "), duration(one), duration(two), f"{one / two:.2f}×"]

    rows = (line(row) for row in results.rows() if row.startswith("threads"))
    return table(["Task", "One thread", "Two", "Gain"], rows)


def read_costs(path: Path) -> dict[str, Cost]:
    return {name: Cost(*values) for name, values in json.loads(path.read_text()).items()}


def time_of(cost: Cost) -> str:
    return duration(1e9 * cost.seconds)


def memory_of(cost: Cost) -> str:
    return "–" if math.isnan(cost.mebibytes) else f"{cost.mebibytes:,.0f} MiB"


def growth(costs: dict[str, Cost]) -> str:
    def line(row: str) -> list[str]:
        both = [costs[f"{row}|3000|{size}"] for size in ("1x", "10x")]
        return [row.removeprefix("growth: "), *map(time_of, both), *map(memory_of, both)]

    rows = dict.fromkeys(name.split("|")[0] for name in costs if name.startswith("growth"))
    return table(["What grows (from)", "Time", "At ten times", "Peak memory", "At ten times"], map(line, rows))


def scale(costs: dict[str, Cost]) -> str:
    def line(name: str) -> list[str]:
        row, subjects, _ = name.removeprefix("scale: ").split("|")
        return [f"{int(subjects):,}", *row.split(", "), time_of(costs[name]), memory_of(costs[name])]

    header = ["Subjects", "Markers", "Causes", "Covariates", "D", "Time", "Peak memory"]
    return table(header, (line(name) for name in costs if name.startswith("scale")))


def joint_compile_times(costs: dict[str, Cost]) -> str:
    def line(task: str) -> list[str]:
        both = (costs[f"{task}|{compiler}"] for compiler in COMPILERS)
        return [task, *(f"{time_of(cost)}, {memory_of(cost)}" for cost in both)]

    tasks = dict.fromkeys(name.split("|")[0] for name in costs if name != DEBUG_FIT)
    debug = f"In a g++ Debug build with `jointhaz::compiled`, that fit takes {time_of(costs[DEBUG_FIT])}."
    return f"{table(['At -O2', *COMPILERS], map(line, tasks))}\n\n{debug}"


def compile_times(costs: dict[str, Cost]) -> str:
    def line(compiler: str) -> list[str]:
        ours, floor = (costs[f"{task}|{compiler}"].seconds for task in ("example", "bare"))
        return [compiler, f"{ours:.2f} s", f"{floor:.2f} s", f"{ours / floor:.2f}×"]

    header = ["At -O2", "The README's example", "Only `Eigen/Core` and `gauss_kronrod.hpp`", "Ratio"]
    return table(header, map(line, COMPILERS))


def machine() -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    model, family = (re.findall(rf"{key}\s*: (.*)", cpu)[0] for key in ("model name", "cpu family"))
    vectors = "AVX-512" if "avx512f" in cpu else "AVX2" if "avx2" in cpu else "SSE"
    gcc, clang = (subprocess.check_output([name, "-dumpversion"], text=True).strip() for name in ("g++", "clang++"))
    return f"{model} (family {family}, {vectors}), {os.cpu_count()} cores; g++ {gcc} and clang++ {clang}."


def write(page: str, sections: dict[str, str]) -> None:
    path = Path(page)
    text = path.read_text()
    for name, content in sections.items():
        start, end = f"<!-- generated: {name} -->\n", "<!-- end -->"
        before, rest = text.split(start)
        text = f"{before}{start}{content.strip()}\n{rest[rest.index(end) :]}"
    path.write_text(text)


def report_matrix(part: str, builds: dict[str, Results]) -> None:
    matrix.replace(part, matrix.entries_of(part, builds))
    entries = matrix.read()
    write("docs/performance.md", {"machine": machine(), "tasks": tasks(entries), "slow": slow_features(entries)})
    draw_ratios(entries)


def report_conditional(folder: Path) -> None:
    builds = read_builds(folder, ["conditional_benchmarks", "stan_benchmarks"])
    report_matrix("conditional", builds)
    write("docs/performance.md", {"compile": compile_times(read_costs(folder / "compile_conditional.json"))})
    linear, curved = (folder / "accuracy.md").read_text().strip().split("\n\n")
    write("docs/accuracy.md", {"linear": linear, "curved": curved})
    draw_accuracy(builds["g++_native"])


def report_joint(folder: Path) -> None:
    builds = read_builds(folder, ["joint_benchmarks"], read_r(folder / "r.csv"))
    report_matrix("joint", builds)
    large = read_costs(folder / "scale.json")
    sections = {
        "threads": threads(builds["g++_O2"]),
        "scale": scale(large),
        "growth": growth(large),
        "joint compile": joint_compile_times(read_costs(folder / "compile_joint.json")),
    }
    write("docs/performance.md", sections)


if __name__ == "__main__":
    {"conditional": report_conditional, "joint": report_joint}[sys.argv[2]](Path(sys.argv[1]))
