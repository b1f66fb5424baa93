"""Usage: make_one_marker.py FOLDER. Needs numpy, scipy and pandas.

Writes fits.csv there, by Newton's method from the maxima in the table beside this script, and from its pbc_linear fit
pbc_conditional.csv, pbc_marginal.csv and pbc_prediction.csv. The rows of pbc_spline are R's JM's, and are copied.

Log bilirubin has a random intercept and slope. Given the visits these are normal, and the event's likelihood is
averaged over that distribution by a Gauss-Hermite grid at each patient's mode.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logsumexp

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[1] / "examples" / "data"
PEOPLE = pd.read_csv(DATA / "pbc_subjects.csv")
VISITS = pd.read_csv(DATA / "pbc_visits.csv")
LUNG = pd.read_csv(DATA / "lung.csv").rename(columns={"days": "years"})
NODES = 41
Array = np.ndarray
Values = dict[str, float]


def linear_predictor(p: Values, rows: pd.DataFrame) -> Array:
    return p["log_lambda"] + sum(p[name] * rows[name[6:-1]].to_numpy() for name in p if name.startswith("gamma"))


def weibull_log_likelihood(p: Values, rows: pd.DataFrame) -> float:
    eta, rho, t = linear_predictor(p, rows), np.exp(p["log_rho"]), rows.years.to_numpy()
    return np.sum(rows.death.to_numpy() * (eta + np.log(rho) + (rho - 1) * np.log(t)) - np.exp(eta) * t**rho)


class Patients:
    """Everyone's posterior, given the visits up to `landmark`. Each array has a row for each patient."""

    def __init__(self, p: Values, landmark: float = np.inf) -> None:
        self.p, self.rho, self.drug = p, np.exp(p["log_rho"]), PEOPLE.drug.to_numpy()
        seen = VISITS[VISITS.year <= landmark]
        row, t = pd.Index(PEOPLE.id).get_indexer(seen.id), seen.year.to_numpy()
        r = np.log(seen.bilirubin.to_numpy()) - self.mean_curve(t, self.drug[row])
        n, st, stt, sr, srt, srr = (np.bincount(row, x, len(PEOPLE)) for x in (t**0, t, t * t, r, r * t, r * r))
        noise, between = p["sigma"] ** 2, p["cov[intercept;time]"]
        d = np.array([[p["var[intercept]"], between], [between, p["var[time]"]]])
        self.precision = np.linalg.inv(d) + np.array([[n, st], [st, stt]]).T / noise
        shift = np.array([sr, srt]).T / noise
        self.mean = np.linalg.solve(self.precision, shift[..., None])[..., 0]
        squares = srr / noise - (shift * self.mean).sum(1)
        self.log_visits = -(squares + n * np.log(2 * np.pi * noise) + np.log(np.linalg.det(self.precision @ d))) / 2

    def mean_curve(self, t: Array, drug: Array) -> Array:
        p = self.p
        level = p["beta[intercept]"] + (p.get("beta[drug]", 0) + p.get("beta[time:drug]", 0) * t) * drug
        return level + p["beta[time]"] * t

    def log_hazard(self, t: Array) -> tuple[Array, Array]:
        """It is fixed + z'b. Returns those two, at a row of times for each patient."""
        p, by_slope = self.p, self.p.get("alpha_slope", 0)
        fixed = linear_predictor(p, PEOPLE)[:, None] + p["log_rho"] + (self.rho - 1) * np.log(t)
        fixed += p["alpha"] * self.mean_curve(t, self.drug[:, None]) + by_slope * p["beta[time]"]
        return fixed, np.stack([p["alpha"] + 0 * t, p["alpha"] * t + by_slope], -1)

    def hazard_nodes(self, end: Array) -> tuple[Array, Array]:
        """H(end) is the sum of weight exp(z'b). The rule is in the fifth root of t, which smooths the origin."""
        x, w = np.polynomial.legendre.leggauss(48)
        x, w = (x + 1) / 2, w / 2
        fixed, z = self.log_hazard(end[:, None] * x**5)
        return np.exp(fixed) * end[:, None] * 5 * x**4 * w, z

    def follow(self, end: Array, died: Array, nodes: int = NODES) -> pd.DataFrame:
        """The mode, the event's terms there, and the logarithm of its likelihood averaged over the posterior."""
        weight, z = self.hazard_nodes(end)
        fixed, last = (died.reshape(-1, *[1] * (a.ndim - 2)) * a[:, 0] for a in self.log_hazard(end[:, None]))
        b = self.mean.copy()
        for _ in range(100):
            parts = weight * np.exp(np.einsum("ntj,nj->nt", z, b))
            slope = last - np.einsum("nt,ntj->nj", parts, z) - np.einsum("nij,nj->ni", self.precision, b - self.mean)
            covariance = np.linalg.inv(self.precision + np.einsum("nt,nti,ntj->nij", parts, z, z))
            step = np.einsum("nij,nj->ni", covariance, slope)
            if abs(step).max() < 1e-14:
                break
            b += step / np.maximum(1, abs(np.einsum("ntj,nj->nt", z, step)).max(1))[:, None]
        else:
            raise RuntimeError("no mode")

        # The slope varies along the first axis alone, so H needs no sum over time along the second.
        x, w = np.polynomial.hermite_e.hermegauss(nodes)
        root = np.linalg.cholesky(covariance[:, ::-1, ::-1])
        b1 = b[:, 1:] + root[:, 0, :1] * x
        b0 = (b[:, :1] + root[:, 1, :1] * x)[..., None] + root[:, 1, 1, None, None] * x
        cumulative = np.einsum("nt,ntk->nk", weight, np.exp(z[..., 1:] * b1[:, None]))[..., None]
        u, v, q = b0 - self.mean[:, :1, None], (b1 - self.mean[:, 1:])[..., None], self.precision[..., None, None]
        logs = last[:, :1, None] * b0 + (last[:, 1:] * b1)[..., None] - cumulative * np.exp(self.p["alpha"] * b0)
        logs -= (q[:, 0, 0] * u * u + 2 * q[:, 0, 1] * u * v + q[:, 1, 1] * v * v) / 2
        log_w = np.log(w / w.sum()) + x * x / 2
        volume = np.log(np.linalg.det(self.precision @ covariance)) / 2
        return pd.DataFrame(
            {
                "id": PEOPLE.id,
                "intercept": self.p["beta[intercept]"] + b[:, 0],
                "slope": self.p["beta[time]"] + b[:, 1],
                "cumulative_hazard": parts.sum(1),
                "log_contribution": fixed + (last * b).sum(1) - parts.sum(1),
                "log_marginal": self.log_visits + fixed + volume + logsumexp(logs + log_w + log_w[:, None], (1, 2)),
            }
        )


def outcomes(p: Values, nodes: int = NODES) -> pd.DataFrame:
    return Patients(p).follow(PEOPLE.years.to_numpy(), PEOPLE.death.to_numpy(), nodes)


def predictions(p: Values, landmark: int = 2, horizons: tuple[int, ...] = (3, 5, 8, 10)) -> pd.DataFrame:
    patients, ones = Patients(p, landmark), np.ones(len(PEOPLE))
    logs = {t: patients.follow(t * ones, 0 * ones, 4 * NODES).log_marginal for t in (landmark, *horizons)}
    rows = [
        (PEOPLE.id[i], landmark, t, np.exp(logs[t][i] - logs[landmark][i]))
        for i in np.flatnonzero(PEOPLE.years > landmark)
        for t in horizons
    ]
    return pd.DataFrame(rows, columns=["id", "landmark", "horizon", "exact"])


def maximum(rows: pd.DataFrame, log_likelihood: Callable[[Values], float]) -> pd.DataFrame:
    """Newton's method with central differences, in units of the standard errors that `rows` has."""
    names, theta, unit = (rows[column].to_numpy()[1:] for column in ("parameter", "estimate", "standard_error"))
    axes, step = np.diag(unit), 2e-3

    def at(move: Array) -> float:
        return log_likelihood(dict(zip(names, theta + move, strict=True)))

    def bend(move: Array) -> float:
        return (2 * value - at(step * move) - at(-step * move)) / step**2

    for _ in range(20):
        value = at(0 * unit)
        score = np.array([at(step / 20 * a) - at(-step / 20 * a) for a in axes]) * 10 / step
        information = np.diag([bend(a) for a in axes])
        for i, j in zip(*np.tril_indices(len(unit), -1), strict=True):
            information[i, j] = information[j, i] = (
                bend(axes[i] + axes[j]) - information[i, i] - information[j, j]
            ) / 2
        move = np.linalg.solve(information, score)
        if score @ move < 1e-10:
            errors = unit * np.sqrt(np.diag(np.linalg.inv(information)))
            return rows.assign(estimate=[value, *theta], standard_error=[0, *errors])
        theta = theta + unit * move
    raise RuntimeError("no maximum")


def write(folder: Path) -> None:
    likelihoods = dict.fromkeys(("pbc_linear", "pbc_adjusted", "pbc_slope"), lambda p: outcomes(p).log_marginal.sum())
    likelihoods["pbc"] = lambda p: weibull_log_likelihood(p, PEOPLE)
    likelihoods["lung"] = lambda p: weibull_log_likelihood(p, LUNG)
    tabled = pd.read_csv(HERE / "fits.csv", float_precision="round_trip").groupby("fit", sort=False)
    fits = pd.concat(maximum(rows, likelihoods[name]) if name in likelihoods else rows for name, rows in tabled)
    fits.to_csv(folder / "fits.csv", index=False)

    linear = fits[fits.fit == "pbc_linear"].set_index("parameter").estimate.to_dict()
    each = outcomes(linear, 4 * NODES)
    each.drop(columns="log_marginal").to_csv(folder / "pbc_conditional.csv", index=False)
    each[["id", "intercept", "slope", "log_marginal"]].to_csv(folder / "pbc_marginal.csv", index=False)
    predictions(linear).to_csv(folder / "pbc_prediction.csv", index=False)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
