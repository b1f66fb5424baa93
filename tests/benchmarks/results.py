"""Reads the benchmark's raw results, and pairs each of the library's timings with its peer's."""

import csv
import json
import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

OURS = "jointhaz"
BUILDS = {
    "g++_native": "g++ native",
    "g++_O2": "g++ -O2",
    "clang++_native": "clang++ native",
    "clang++_O2": "clang++ -O2",
}
NOT_PEERS = {OURS, "one exp", "value alone", "two threads"}
EQUALLY_ACCURATE = 1e-9
PBC = 312

# Seconds for PBC on the same hardware, measured on another occasion. They are marked with a dagger.
QUOTED = {
    "fit, three markers": {"gmvjoint": 6.4},
    "fit, five markers": {"JMbayes2": 45.0, "gmvjoint": 74.0, "VAJointSurv": 172.0},
    "fit, a Gaussian and a binary marker": {"gmvjoint": 6.4},
}


@dataclass(frozen=True)
class Cell:
    row: str
    subjects: int
    contender: str
    nanoseconds: float  # For each subject. NaN if the cell failed.
    error: float  # Negative if it was not measured.


@dataclass(frozen=True)
class Results:
    """One build's cells, with those of the R peers."""

    cells: list[Cell]

    def rows(self) -> list[str]:
        return list(dict.fromkeys(cell.row for cell in self.cells if cell.contender == OURS))

    def find(self, row: str, contender: str, subjects: int) -> Cell | None:
        """The contender's cell at that size, or else at its nearest: a peer that loops has one cost a subject."""
        own = [cell for cell in self.cells if (cell.row, cell.contender) == (row, contender)]
        return min(own, key=lambda cell: max(cell.subjects / subjects, subjects / cell.subjects)) if own else None

    def time(self, row: str, contender: str, subjects: int) -> float:
        cell = self.find(row, contender, subjects)
        return cell.nanoseconds if cell else float("nan")

    def ours(self, row: str) -> list[Cell]:
        return [cell for cell in self.cells if (cell.row, cell.contender) == (row, OURS)]

    def peer(self, ours: Cell) -> Cell | None:
        """The fastest peer of equal accuracy or, where none is that accurate, the fastest of all."""
        names = dict.fromkeys(cell.contender for cell in self.cells if cell.row == ours.row)
        found = (self.find(ours.row, name, ours.subjects) for name in names if name not in NOT_PEERS)
        peers = [cell for cell in found if cell and (ours.subjects > 1 or cell.contender != "vectorised panel")]
        accurate = [cell for cell in peers if cell.error < EQUALLY_ACCURATE]
        return min(accurate or peers, key=lambda cell: cell.nanoseconds) if peers else None


def cells_in(reports: Iterable[str]) -> list[Cell]:
    """The faster of each cell's repetitions, from Google Benchmark's JSON."""
    best: dict[str, Cell] = {}
    for run in (run for report in reports for run in json.loads(report)["benchmarks"]):
        if run["run_type"] != "iteration":
            continue
        name = run["name"].split("/")[0]
        row, subjects, contender = name.split("|")
        if run.get("error_occurred"):
            print(f"{name} failed: {run['error_message']}", file=sys.stderr)
            cell = Cell(row, int(subjects), contender, math.nan, -1)
        else:
            cell = Cell(row, int(subjects), contender, run["real_time"] / run["items"], run["error"])
        if name not in best or cell.nanoseconds < best[name].nanoseconds:
            best[name] = cell
    return list(best.values())


def read_r(path: Path) -> list[Cell]:
    with path.open() as file:
        timed = [Cell(row, int(n), who, float(time), float(error)) for row, n, who, time, error in csv.reader(file)]
    quoted = ((row, who, seconds) for row, peers in QUOTED.items() for who, seconds in peers.items())
    return [*timed, *(Cell(row, PBC, f"{who}†", 1e9 * seconds / PBC, -1) for row, who, seconds in quoted)]


def read_builds(folder: Path, programs: Sequence[str], from_r: Sequence[Cell] = ()) -> dict[str, Results]:
    def read(build: str) -> list[Cell]:
        return cells_in((folder / build / f"{program}.json").read_text() for program in programs)

    return {build: Results([*read(build), *from_r]) for build in BUILDS}
