"""Writes flexible_baselines.csv: log h0, log H0 and H under the marker t / (1 + t), from the definitions in mpmath."""

import os

import mpmath as mp

mp.mp.dps = 60


def minus_log_survival(lower: mp.mpf, upper: mp.mpf) -> mp.mpf:
    return -mp.log1p(-lower) if lower < 0.5 else -mp.log(upper)


def cumulative(family: str, a: mp.mpf, b: mp.mpf, c: mp.mpf, t: mp.mpf) -> mp.mpf:
    x = mp.log(t)
    if family == "log_logistic":
        return mp.log1p((t / b) ** a)
    if family == "royston_parmar":
        k = [mp.log(knot) for knot in (0.25, 1, 4)]
        share = (k[2] - k[1]) / (k[2] - k[0])
        cube = [max(x - knot, 0) ** 3 for knot in k]
        return mp.exp(a + b * x + c * (cube[1] - share * cube[0] - (1 - share) * cube[2]))
    w = (x - a) / b
    if c == 0:
        return minus_log_survival(mp.ncdf(w), mp.ncdf(-w))
    u = mp.exp(c * w) / c**2
    tails = mp.gammainc(1 / c**2, 0, u, regularized=True), mp.gammainc(1 / c**2, u, regularized=True)
    return minus_log_survival(*(tails if c > 0 else tails[::-1]))


def values(family: str, given: list[float], lo: float, hi: float) -> list[mp.mpf]:
    def total(t: float) -> mp.mpf:
        return cumulative(family, *map(mp.mpf, given), mp.mpf(t)) if t > 0 else 0

    def g(t: mp.mpf) -> mp.mpf:
        return mp.exp(t / (1 + t))

    log_hazard = mp.log(total(hi) * mp.diff(lambda x: mp.log(total(mp.exp(x))), mp.log(hi)) / hi)
    whole, with_marker = total(hi) - total(lo), 0
    if lo in (0, 0.5) and 0.5 < hi < 9:  # By parts.
        with mp.workdps(18):
            cuts = [lo] + [t for t in (0.01, 0.25, 0.6, 1, 2, 4) if lo < t < hi] + [hi]
            rest = mp.quad(lambda t: (total(t) - total(lo)) / whole * g(t) / (1 + t) ** 2, cuts, maxdegree=4)
            with_marker = whole * (g(mp.mpf(hi)) - rest)
    return [log_hazard, mp.log(whole), mp.mpf(with_marker)]


CASES = [
    ("log_logistic", 0.4, 2, 0),
    ("log_logistic", 2.5, 2, 0),
    ("log_normal", 0.5, 1.2, 0),
    ("log_normal", 1, 0.3, 0),
    ("royston_parmar", -1, 0.7, -0.1),
    ("royston_parmar", -2, 1.8, 0.15),
]
CASES += [("generalised_gamma", 0.5, 0.9, q) for q in (-2, -0.4, -0.09, 0, 0.05, 0.11, 1, 3)]
with open(os.path.join(os.path.dirname(__file__), "flexible_baselines.csv"), "w") as out:
    print("family,a,b,c,from,to,log_hazard,log_cumulative,with_marker", file=out)
    for family, *given in CASES:
        for lo, hi in (0, 1e-6), (0, 0.9), (0, 5), (0.5, 3), (2, 2 + 2**-30), (0, 1e6):
            texts = [mp.nstr(x, 17) for x in values(family, given, lo, hi)]
            print(family, *given, repr(lo), repr(hi), *texts, sep=",", file=out)
