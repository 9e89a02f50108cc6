import os

import numpy as np
import pytest
from pytest import approx

from blicketlab import InputError
from blicketlab.model_backend.schema.evidence import Evidence
from blicketlab.model_backend.schema.parameters import SchemaParameters
from blicketlab.model_backend.schema.predict import THESIS, infer
from tests.model_backend.schema.brute_force import brute_force, random_case

MIXED = ((0, 10), (1, 9), (0, 1), (5, 5), (4, 6), (9, 1), (1, 0), (0, 0))
LOPSIDED = SchemaParameters(
    concentration=2, arrow_present=1, arrow_absent=0.3, generative=0.2, preventive=0.6
)


def estimates(posterior):
    rates = [[rate.mean, *rate.intervals] for rate in posterior.predictions]
    return np.r_[np.ravel(rates), posterior.same_type.ravel(), posterior.background.mean]


@pytest.mark.parametrize(
    ("evidence", "parameters"),
    [
        (Evidence((0, 10), MIXED), THESIS),
        (Evidence((3, 3), MIXED), LOPSIDED),
        (Evidence((0, 10), MIXED, types=(0, None, None, 0, 1, None, 2, None)), THESIS),
        (Evidence((0, 0), ((0, 0),) * 9), THESIS),
        # Without trials of the empty machine, either type could be the inert one.
        (Evidence((0, 0), ((200, 800),) * 4 + ((700, 300),) * 4 + ((0, 0),)), THESIS),
        *(random_case(np.random.default_rng(seed), 6, 100, seed % 2) for seed in range(4)),
    ],
)
def test_it_agrees_with_the_exact_engine_within_its_stated_error(evidence, parameters):
    sampled, exact = infer(evidence, parameters, "sampled"), infer(evidence, parameters)
    assert (sampled.method, sampled.converged) == ("sampled", True)
    assert estimates(sampled) == approx(estimates(exact), abs=3 * sampled.monte_carlo_error + 0.001)
    for partition, chance in exact.best_partitions[:1]:
        assert dict(sampled.best_partitions).get(partition, 0) == approx(chance, abs=0.04)


@pytest.mark.parametrize(("target", "parameters"), [(3, THESIS), (6, THESIS), (5, LOPSIDED)])
def test_pairs_agree_with_brute_force(target, parameters):
    counts, features = ((8, 0), (7, 1), (0, 8), (0, 0)), ((1,), (1,), (0,), (None,))
    evidence = Evidence((1, 7), counts, features, ((0, 1, 0, 8), (2, 3, 2, 0), (1, 3, 0, 0)))
    truth, ours = brute_force(evidence, parameters, target), infer(evidence, parameters)
    tolerance, rate = 3 * ours.monte_carlo_error, ours.predictions[target]
    assert ours.method == "sampled"
    assert [rate.mean, *rate.intervals] == approx(truth["prediction"], abs=tolerance)
    assert ours.same_type == approx(truth["same_type"], abs=tolerance)
    assert ours.background.mean == approx(truth["background"], abs=tolerance)


def test_many_objects_are_sampled_and_their_types_are_found():
    random = np.random.default_rng(0)
    types = np.arange(60) % 3
    fired = random.binomial(20, np.array([0.1, 0.5, 0.9])[types])
    counts = [(k, 20 - k) for k in fired.tolist()]
    features = (np.arange(21) % 3 == types[:, None]) ^ (random.random((60, 21)) < 0.05)
    features = tuple(map(tuple, features.astype(int).tolist()))
    ours = infer(Evidence((2, 18), (*counts[:-1], (0, 0)), features))
    assert (ours.method, ours.converged) == ("sampled", True)
    assert ((ours.same_type > 0.5) == (types == types[:, None])).all()
    assert ours.predictions[-1].mean == approx(0.9, abs=0.05)


def test_the_seed_alone_decides_the_answer(monkeypatch):
    evidence = Evidence((0, 10), MIXED[:4])
    first, other = (estimates(infer(evidence, THESIS, "sampled", seed)) for seed in (1, 2))
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    assert (estimates(infer(evidence, THESIS, "sampled", 1)) == first).all()
    assert (other != first).any()


def test_it_says_when_it_was_stopped_too_soon():
    ours = infer(Evidence((0, 0), ((1, 0), (0, 1)) * 20), effort=1e-6)
    assert ours.monte_carlo_error > 0.01
    assert not ours.converged


def test_the_exact_method_refuses_what_it_cannot_do():
    with pytest.raises(InputError, match="at most 15 objects"):
        infer(Evidence((0, 0), ((1, 0),) * 16), method="exact")
