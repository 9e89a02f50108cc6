import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from blicketlab.model_backend.partitions import PartitionPosterior, crp_log_weights, mask_of
from tests.model_backend.schema.brute_force import partitions


@given(st.integers(1, 6), st.integers(1, 3), st.sampled_from([1, 30]), st.integers(0, 1000))
def test_the_recursion_matches_a_listing_of_all_partitions(items, nodes, spread, seed):
    random = np.random.default_rng(seed)
    weights = random.normal(0, spread, (1 << items, 1)) + random.normal(size=(1 << items, nodes))
    by_node = random.normal(size=nodes)
    logs = {
        tuple(sorted(blocks)): np.logaddexp.reduce(
            weights[[*map(mask_of, blocks)]].sum(0) + by_node
        )
        for blocks in partitions(list(range(items)))
    }
    total, together = np.logaddexp.reduce(list(logs.values())), np.zeros((items, items))
    for blocks, log in logs.items():
        for block in blocks:
            together[np.ix_(block, block)] += np.exp(log - total)

    posterior = PartitionPosterior(weights, by_node)
    assert posterior.log_evidence == approx(total)
    best = sorted(logs, key=logs.get, reverse=True)[:3]
    assert posterior.best(3) == [(blocks, approx(np.exp(logs[blocks] - total))) for blocks in best]
    assert posterior.same_block() == approx(together)


def test_the_crp_sums_to_one():
    assert PartitionPosterior(crp_log_weights(7, 0.5)).log_evidence == approx(0, abs=1e-12)
