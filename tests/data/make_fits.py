"""Usage: make_fits.py FOLDER [FIT...]. Writes pbc_several.csv and pbc_families.csv there, with those fits or all.

With `--check` for the folder it only evaluates each fit at its tabled maximum, and prints the log-likelihood and the
length of the score.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from exact_fit import Array, Event, Link, Marker, Model, fit, subject_grids, subject_scores

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[1] / "examples" / "data"
LABS = pd.read_csv(DATA / "pbc_labs.csv").rename(columns={"year": "time"})


def pbc(markers: list[Marker], causes: tuple[str, ...] = ("death",), links: list[Link] | None = None) -> Model:
    people = pd.read_csv(DATA / "pbc_subjects.csv").rename(columns={"years": "time"})
    people["cause"] = sum((k + 1) * people[name] for k, name in enumerate(causes))
    links = links or [Link(f"alpha[{m.name}]", k) for k, m in enumerate(markers)]
    return Model(people, LABS, markers, [Event(name, links, ("drug", "age")) for name in causes])


def logged(*names: str) -> list[Marker]:
    return [Marker(name, np.log(LABS[name])) for name in names]


LINKS = [
    Link("alpha[bilirubin]", 0),
    Link("alpha_slope[bilirubin]", 0, "slope"),
    Link("alpha_average[cholesterol]", 1, "average"),
]
HEPATOMEGALY = Marker("hepatomegaly", LABS.hepatomegaly, "bernoulli", effects=1)
CENSORED = Marker("bilirubin", np.log(LABS.bilirubin), "detection", limit=np.log(0.75))

# Each fit's table, its model, and its three orders of Gauss-Hermite rule.
FITS = {
    "three_by_two": (
        "pbc_several.csv",
        pbc(logged("bilirubin", "albumin", "prothrombin"), ("death", "transplant")),
        (5, (31, 31, 7, 7), (41, 41, 13, 13)),
    ),
    "gaps_and_links": ("pbc_several.csv", pbc(logged("bilirubin", "cholesterol"), links=LINKS), (7, 21, 41)),
    "binary": ("pbc_families.csv", pbc([*logged("bilirubin"), HEPATOMEGALY]), (7, 13, 31)),
    "count": ("pbc_families.csv", pbc([Marker("platelets", LABS.platelets, "poisson")]), (7, 21, 41)),
    "detection": ("pbc_families.csv", pbc([CENSORED]), (9, 25, 61)),
}


def tabled(label: str) -> tuple[float, Array]:
    """The log-likelihood and the parameters of a fit, from the table beside this script."""
    table, model, _ = FITS[label]
    rows = pd.read_csv(HERE / table).query("fit == @label")
    values = dict(zip(rows.name.str.replace(";", ","), rows.estimate, strict=True))
    return values["log_likelihood"], model.from_reported(values)


def check(label: str) -> None:
    """The score's length is in standard errors, with the sum of the subjects' squared scores as the information."""
    _, model, orders = FITS[label]
    expected, theta = tabled(label)
    values, scores = map(np.array, subject_scores(model, orders[-1])(theta, subject_grids(model)(theta)))
    distance = np.sqrt(scores.sum(0) @ np.linalg.solve(scores.T @ scores, scores.sum(0)))
    print(f"{label}: {values.sum():.8f}, tabled {expected:.8f}; score {distance:.0e}", flush=True)


def write(folder: Path, labels: list[str]) -> None:
    tables = {}
    for label in labels:
        table, model, orders = FITS[label]
        tables.setdefault(table, []).append(fit(model, label, orders))
    for table, parts in tables.items():
        pd.concat(parts).to_csv(folder / table, index=False, float_format="%.12g")


if __name__ == "__main__":
    chosen = sys.argv[2:] or list(FITS)
    if sys.argv[1] == "--check":
        for one in chosen:
            check(one)
    else:
        write(Path(sys.argv[1]), chosen)
