"""Usage: make_predictions.py FOLDER. Writes pbc_incidence.csv there, at the three_by_two maximum of pbc_several.csv.

The incidences average over all six random effects by quasi-Monte Carlo, with no projection.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from exact_fit import Array, Model, time_rule
from make_fits import FITS, tabled
from scipy.special import ndtri
from scipy.stats import qmc

LANDMARK, HORIZONS, STEP, PATIENTS = 2, (5, 10), 0.025, 4


def incidences(model: Model, theta: Array, row: int) -> list[tuple]:
    s = {k: v[row] for k, v in model.data.items()}
    s |= {f"on{k}": s[f"on{k}"] * (s[f"t{k}"] <= LANDMARK) for k in range(len(model.markers))}
    _, mean, covariance = map(np.array, model.given_gaussian_visits(theta, s))
    normals = ndtri(qmc.Sobol(model.q, seed=row).random_base2(16) + 2.0**-31)
    b = mean + normals @ np.linalg.cholesky(covariance).T
    exponents = (model.exponent(theta, s, e) for e in model.events)
    lines = [np.array(fixed) + b @ np.array(matrix).T for fixed, matrix in exponents]

    def hazards(t: Array) -> Array:
        """By cause, point and time."""
        baselines = (np.array(model.baseline(theta, e, t)) for e in model.events)
        return np.exp([log_h + c[:, :1] + c[:, 1:] * t for log_h, c in zip(baselines, lines, strict=True)])

    t, weight = time_rule(LANDMARK, 16)
    alive = np.exp(-hazards(t).sum(0) @ weight)
    alive, risk, rows = alive / alive.mean(), np.zeros(len(lines)), []
    for start in np.arange(LANDMARK, max(HORIZONS) - STEP / 2, STEP):
        # Each step's loss is exact, and is shared out by the causes' cumulative hazards, from two Gauss nodes.
        cumulative = hazards(start + STEP * (0.5 + np.array([-1, 1]) / 12**0.5)).mean(2) * STEP
        lost = -alive * np.expm1(-cumulative.sum(0))
        alive, risk = alive - lost, risk + (lost * cumulative / cumulative.sum(0)).mean(1)
        if round(start + STEP, 6) in HORIZONS:
            rows.append((int(s["id"]), LANDMARK, round(start + STEP), *risk))
    return rows


def write(folder: Path) -> None:
    _, model, _ = FITS["three_by_two"]
    _, theta = tabled("three_by_two")
    at_risk = np.flatnonzero(model.data["time"] > LANDMARK)[:PATIENTS]
    rows = [one for row in at_risk for one in incidences(model, theta, row)]
    table = pd.DataFrame(rows, columns=["id", "landmark", "horizon", "death", "transplant"])
    table.to_csv(folder / "pbc_incidence.csv", index=False, float_format="%.6g")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
