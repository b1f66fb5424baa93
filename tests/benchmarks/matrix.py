"""The whole matrix of timings, as docs/performance.csv keeps it."""

import csv
import math
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from results import BUILDS, Results

PATH = Path("docs/performance.csv")


@dataclass(frozen=True)
class Entry:
    """One feature at one size in one build, beside its peer. Times are nanoseconds a subject, and NaN is unknown."""

    part: str
    feature: str
    subjects: int
    build: str
    nanoseconds: float
    error: float
    peer: str
    peer_nanoseconds: float
    peer_error: float

    @property
    def ratio(self) -> float:
        return self.peer_nanoseconds / self.nanoseconds


def entries_of(part: str, builds: dict[str, Results]) -> Iterator[Entry]:
    def known(error: float) -> float:
        return error if error >= 0 else math.nan

    for build, results in builds.items():
        for ours in (cell for row in results.rows() for cell in results.ours(row)):
            peer = results.peer(ours)
            beside = (peer.contender, peer.nanoseconds, known(peer.error)) if peer else ("", math.nan, math.nan)
            yield Entry(part, ours.row, ours.subjects, BUILDS[build], ours.nanoseconds, known(ours.error), *beside)


def read() -> list[Entry]:
    def number(text: str) -> float:
        return float(text or "nan")

    with PATH.open() as file:
        return [
            Entry(part, feature, int(n), build, number(time), number(error), peer, number(its_time), number(its_error))
            for part, feature, n, build, time, error, peer, its_time, its_error, _ in list(csv.reader(file))[1:]
        ]


def replace(part: str, entries: Iterable[Entry]) -> None:
    """Keeps the other part's entries as they are."""

    def text(value: object) -> object:
        return ("" if math.isnan(value) else f"{value:.3g}") if isinstance(value, float) else value

    kept = [entry for entry in read() if entry.part != part]
    with PATH.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*(field.name for field in fields(Entry)), "ratio"])
        for entry in sorted([*kept, *entries], key=lambda entry: entry.part):
            writer.writerow(map(text, (*astuple(entry), entry.ratio)))
