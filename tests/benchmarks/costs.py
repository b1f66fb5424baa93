"""Measures the time and peak memory of what needs a process to itself: large fits, and compiling.

Usage, from the project's root: costs.py FOLDER scale|compile_joint|compile_conditional
It writes FOLDER/<that name>.json. What fails is reported on the way, and recorded as NaN.
"""

import json
import math
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from results import cells_in

COMPILERS = ("g++", "clang++")
DEBUG_FIT = "debug fit"
TIME_LIMIT = 90  # Seconds for any one process.
REPEAT_FOR = 5  # A compilation is repeated until it has taken this many seconds in all.
FIRST_FIT = "tests/benchmarks/first_fit.cpp"


class Cost(NamedTuple):
    seconds: float = math.nan
    mebibytes: float = math.nan


def run(command: Sequence[str], source: str = "") -> tuple[Cost, str]:
    """The cost of a process and its children, and its output."""
    measured = ["/usr/bin/time", "-f%M", "timeout", str(TIME_LIMIT), *command]
    start = time.perf_counter()
    done = subprocess.run(measured, input=source, capture_output=True, text=True)
    if done.returncode != 0:
        print(f"{' '.join(command)} failed, or took over {TIME_LIMIT} s:\n{done.stderr}", file=sys.stderr)
        return Cost(), ""
    return Cost(time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024), done.stdout


def scale(folder: Path) -> dict[str, Cost]:
    """The time is that of the fit alone. The memory is the whole process's, the simulated data included."""
    program = str(folder / "g++_native/tests/benchmarks/joint_benchmarks")

    def once(name: str) -> Cost:
        only = re.sub(r"[|()]", r"[\g<0>]", name)
        options = ["--benchmark_min_time=0.03", "--benchmark_format=json"]
        cost, report = run([program, f"--benchmark_filter=^{only}/", *options])
        return cost._replace(seconds=cells_in([report])[0].nanoseconds / 1e9) if report else cost

    def cost_of(name: str) -> Cost:
        first = once(name)
        return min(first, once(name)) if first.seconds < 1 else first

    _, listed = run([program, "--benchmark_list_tests", "--benchmark_filter=^(scale|growth)"])
    return {name: cost_of(name) for name in (line.split("/")[0] for line in listed.splitlines())}


def compilation(compiler: str, arguments: Sequence[str], source: str = "") -> Cost:
    flags = ["-std=c++20", "-O2", "-pthread", "-Iinclude", "-Iexamples", "-isystem/usr/include/eigen3"]
    costs: list[Cost] = []
    while sum(cost.seconds for cost in costs) < REPEAT_FOR:
        costs.append(run([compiler, *flags, '-DJOINTHAZ_EXAMPLE_DATA="examples/data"', *arguments], source)[0])
    return min(costs)


def compile_joint(folder: Path) -> dict[str, Cost]:
    costs: dict[str, Cost] = {}
    with tempfile.TemporaryDirectory() as scratch:
        program, engine = f"{scratch}/program", f"{scratch}/engine.o"
        compiled = "-DJOINTHAZ_COMPILED"
        workers = ["-mavx512dq", "-mavx512vl", "-mfma", "-DEIGEN_DONT_VECTORIZE", "-DJOINTHAZ_WORKERS=workers", "-w"]
        workers += ["-c", "include/jointhaz/wide_workers.cpp"]
        tasks = {
            "Header-only: a ten-line fit": [FIRST_FIT, "-o", program],
            "Header-only: `jointhaz.hpp` and an empty `main`": ["-xc++", "-", "-o", program],
            "`jointhaz::compiled`: the engine, once": [compiled, "-c", "include/jointhaz/compiled.cpp", "-o", engine],
            "`jointhaz::compiled`: its workers for AVX-512, once": [compiled, *workers, "-o", f"{scratch}/workers.o"],
            "`jointhaz::compiled`: each edit of that fit": [compiled, FIRST_FIT, engine, "-o", program],
        }
        empty = "#include <jointhaz/jointhaz.hpp>\nint main() {}\n"
        for compiler in COMPILERS:
            costs |= {f"{task}|{compiler}": compilation(compiler, flags, empty) for task, flags in tasks.items()}
    outputs = (run([str(folder / "g++_debug/tests/benchmarks/first_fit")])[1] for _ in range(3))
    return costs | {DEBUG_FIT: min(Cost(float(output.split()[-1])) if output else Cost() for output in outputs)}


def compile_conditional(folder: Path) -> dict[str, Cost]:
    sources = {
        "example": Path("README.md").read_text().split("```cpp\n")[1].split("```")[0],
        "bare": "#include <Eigen/Core>\n#include <boost/math/quadrature/gauss_kronrod.hpp>\nint main() {}\n",
    }
    arguments = ["-c", "-xc++", "-", "-o", str(folder / "example.o")]
    return {
        f"{task}|{compiler}": compilation(compiler, arguments, source)
        for compiler in COMPILERS
        for task, source in sources.items()
    }


def main(folder: Path, name: str) -> None:
    measure = {"scale": scale, "compile_joint": compile_joint, "compile_conditional": compile_conditional}[name]
    (folder / f"{name}.json").write_text(json.dumps(measure(folder), indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
