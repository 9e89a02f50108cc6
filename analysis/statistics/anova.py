"""Repeated-measures analysis of variance, with at most one factor between participants."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert
from scipy.special import fdtrc

from blicketlab.analysis.statistics import NotComputable


class Effect(NamedTuple):
    """The test's numbers are NaN where everyone's answers differ in exactly the same way."""

    effect: str
    df: int
    df_error: int
    f: float
    p: float
    epsilon: float  # Greenhouse and Geisser's
    p_corrected: float
    partial_eta_squared: float
    generalised_eta_squared: float


class _Stratum(NamedTuple):
    """One set of contrasts within participants, and the effects that share its error term."""

    effects: list[tuple[str, float, int]]  # name, sum of squares, degrees of freedom
    error: float
    df_error: int
    epsilon: float


def anova(
    answers: np.ndarray, within: Sequence[str], between: tuple[str, np.ndarray] | None = None
) -> list[Effect]:
    """`answers` is (participants, levels of each factor `within`), with none missing.

    `between` is a factor's name and each participant's level. Sums of squares are of type III.
    A factor with one level has no effects.
    """
    name, labels = between or ("", np.zeros(len(answers)))
    levels, groups = np.unique(labels, return_inverse=True)
    if len(answers) <= max(1, len(levels)):
        where = " in some condition" if len(levels) > 1 else ""
        raise NotComputable(f"it needs at least two participants{where}")
    if np.ptp(answers) == 0:
        raise NotComputable("every answer is the same, so there is no variance to analyse")
    strata = list(_strata(answers, within, name, groups))
    negligible = 1e-12 * answers.var() * answers.size
    all_error = sum(stratum.error for stratum in strata)
    effects = []
    for listed, error, df_error, epsilon in strata:
        for effect, squares, df in listed:
            if error <= negligible:
                effects.append(Effect(effect, df, df_error, *[math.nan] * 6))
                continue
            f = squares / df / (error / df_error)
            p, corrected = (float(fdtrc(df * by, df_error * by, f)) for by in (1, epsilon))
            sizes = squares / (squares + error), squares / (squares + all_error)
            effects.append(Effect(effect, df, df_error, f, p, epsilon, corrected, *sizes))
    if not effects:
        raise NotComputable("no factor has more than one level")
    return sorted(effects, key=lambda effect: effect.effect.count("×"))


def _strata(
    answers: np.ndarray, within: Sequence[str], between: str, groups: np.ndarray
) -> Iterator[_Stratum]:
    sizes = np.bincount(groups)
    bases = [helmert(levels, full=True) for levels in answers.shape[1:]]
    for backwards in itertools.product((False, True), repeat=len(within)):
        varied = backwards[::-1]
        chosen = (b[1:] if varies else b[:1] for b, varies in zip(bases, varied, strict=True))
        scores = answers.reshape(len(answers), -1) @ reduce(np.kron, chosen).T
        if not (df := scores.shape[1]):
            continue
        means = np.array([scores[groups == group].mean(axis=0) for group in range(len(sizes))])
        residuals = scores - means[groups]
        spread = residuals.T @ residuals
        error = float(np.trace(spread))
        names = list(itertools.compress(within, varied))
        effects = []
        if names:
            squares = np.sum(means.sum(axis=0) ** 2) / np.sum(1 / sizes)
            effects.append((" × ".join(names), float(squares), df))
        if len(sizes) > 1:
            squares = sizes @ np.sum((means - scores.mean(axis=0)) ** 2, axis=1)
            effects.append((" × ".join([between, *names]), float(squares), df * (len(sizes) - 1)))
        epsilon = error**2 / (df * float(np.sum(spread**2))) if error else math.nan
        yield _Stratum(effects, error, df * (len(answers) - len(sizes)), epsilon)
