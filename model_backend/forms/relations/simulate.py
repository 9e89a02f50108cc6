"""Draw relations from the model."""

import numpy as np

from blicketlab.model_backend.forms.form import Form
from blicketlab.model_backend.forms.relations.evidence import PROPORTION, STEPS, STRENGTH, Ints
from blicketlab.model_backend.forms.structure import Structure


def draw_relation(
    form: Form,
    structure: Structure,
    rng: np.random.Generator,
    *,
    events: int | None = None,
    strength: float | None = None,
    proportion: float | None = None,
) -> Ints:
    """(n, n): a binary relation, or the frequencies of so many `events`.

    The hyperparameters come from their prior, unless given. A given `proportion` is that of the
    linked cells, and the others have its complement.
    """
    home, links = np.array(structure.assignment), form.linked(structure)
    strengths = np.full(2, strength) if strength else rng.choice(STRENGTH, 2)
    if events is not None:
        proportion = proportion or rng.choice(PROPORTION[PROPORTION > 0.5])
    low, high = np.triu_indices(STEPS)
    pick = rng.integers(len(low))
    shares = (1 - proportion, proportion) if proportion else PROPORTION[[low[pick], high[pick]]]
    share, others = np.where(links, shares[1], shares[0]), ~np.eye(len(home), dtype=bool)
    if events is None:
        total = np.where(links, strengths[1], strengths[0])
        chances = rng.beta(total * share, total * (1 - share))[np.ix_(home, home)]
        return ((rng.random(others.shape) < chances) & others).astype(np.int64)
    sizes = np.bincount(home, minlength=structure.cluster_count)
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    rates, used = np.zeros(pairs.shape), pairs > 0
    rates[used] = rng.dirichlet(strengths[0] * (share * pairs)[used]) / pairs[used]
    chances = rates[np.ix_(home, home)] * others
    return rng.multinomial(events, chances.ravel() / chances.sum()).reshape(others.shape)
