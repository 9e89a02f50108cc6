import math
from collections import Counter
from functools import cache
from itertools import combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.mailroom.learner import (
    canonical,
    forms_of,
    is_copy,
    newcomer,
    observe,
    transfer,
)
from blicketlab.model_backend.mailroom.parameters import FORMS, Company, MailroomParameters

DEFAULT = MailroomParameters()


def parse(text):
    return frozenset(("abcdefg".index(a), "abcdefg".index(b)) for a, b in text.split())


def cliques(*groups):
    return frozenset(link for group in groups for link in permutations(group, 2))


def known(links):
    return Company(max(map(max, links)) + 1, (), links)


SYSTEMS = {
    "partition": cliques((0, 1, 2), (3, 4)),
    "chain": parse("ab bc cd"),
    "order": parse("ab ac ad bc bd cd"),
    "ring": parse("ab bc cd da"),
    "hierarchy": parse("ab ac cd ce"),
    "unstructured": parse("ab ac ba cb cd"),
}


def cluster_graphs(form, k):
    """The linked pairs of clusters in each of a form's graphs, written without the grammars."""
    if form == "partition":
        return [{(a, a) for a in range(k)}]
    if form == "hierarchy":
        graphs = []
        for parents in product(range(-1, k), repeat=k):
            tops = list(range(k))
            for _ in range(k):
                tops = [parents[top] if top >= 0 else top for top in tops]
            if parents.count(-1) == 1 and max(tops) < 0:
                graphs.append({(p, child) for child, p in enumerate(parents) if p >= 0})
        return graphs
    lines = list(permutations(range(k)))
    if form == "order":
        return [set(combinations(line, 2)) for line in lines]
    if form == "ring":
        lines = [(*line, 0) if k > 1 else line for line in lines if line[0] == 0]
    return [{line[i : i + 2] for i in range(len(line) - 1)} for line in lines]


@cache
def hypotheses(size):
    """{(form, c): [(links, prior)]}, one entry for each structure."""
    pairs = list(permutations(range(size), 2))
    groupings = [
        homes
        for homes in product(range(size), repeat=size)
        if all(home <= max(homes[:i], default=-1) + 1 for i, home in enumerate(homes))
    ]
    subsets = [
        (frozenset(links), 1 / (len(pairs) + 1) / math.comb(len(pairs), count))
        for count in range(len(pairs) + 1)
        for links in combinations(pairs, count)
    ]
    table = {("unstructured", c): subsets for c in DEFAULT.costs}
    for form, c in product(FORMS[:-1], DEFAULT.costs):
        found = [
            (frozenset(p for p in pairs if (homes[p[0]], homes[p[1]]) in graph), max(homes) + 1)
            for homes in groupings
            for graph in cluster_graphs(form, max(homes) + 1)
        ]
        total = sum(math.exp(-c * k) for _, k in found)
        table[form, c] = [(links, math.exp(-c * k) / total) for links, k in found]
    return table


def brute_posterior(company):
    def likelihood(links):
        if company.links is not None:
            return links == company.links
        stray = 0.01 / (company.size * (company.size - 1))
        return math.prod(stray + (e in links and 0.99 / len(links)) for e in company.envelopes)

    joint = Counter()
    for (form, c), entries in hypotheses(company.size).items():
        for links, prior in entries:
            joint[form, c, links] += prior * likelihood(links)
    total = joint.total()
    return {key: value / total for key, value in joint.items() if value}


def companies(size):
    link = st.sampled_from(list(permutations(range(size), 2)))
    envelopes = st.lists(link, max_size=12).map(tuple)
    return st.builds(Company, st.just(size), envelopes, st.none() | st.frozensets(link))


@given(companies(2) | companies(3) | companies(4))
def test_beliefs_match_brute_force(company):
    forms, links = dict.fromkeys(FORMS, 0.0), np.zeros((company.size,) * 2)
    for (form, _, system), chance in brute_posterior(company).items():
        forms[form] += chance
        for link in system:
            links[link] += chance
    belief = observe(company, DEFAULT)
    assert belief.forms == pytest.approx(forms, abs=1e-9)
    assert belief.links == pytest.approx(links, abs=1e-9)


@given(companies(3))
def test_transfer_matches_brute_force(company):
    weights, expected = Counter(), Counter()
    for (form, c, _), chance in brute_posterior(company).items():
        weights[form, c] += chance
    for key, weight in weights.items():
        for links, prior in hypotheses(4)[key]:
            expected[canonical(4, links)] += weight * prior
    found = transfer(company, 4, DEFAULT).systems
    assert [one.probability for one in found] == pytest.approx(sorted(expected.values())[:-11:-1])
    assert all(one.probability == pytest.approx(expected[canonical(4, one.links)]) for one in found)


@given(companies(3), st.sampled_from([(3, 0), (1, 3)]))
def test_newcomers_match_brute_force(company, envelope):
    chances, total = Counter(), 0
    for (form, c, old), chance in brute_posterior(company).items():
        kept = extensions(form, c)[old]
        norm = sum(prior for _, prior in kept)
        for added, prior in kept:
            if envelope in added:
                total += (weight := chance * prior / norm / len(added))
                chances.update(dict.fromkeys(added, weight))
    found = newcomer(company, envelope, DEFAULT).links
    assert found == pytest.approx({link: chances[link] / total for link in found})


@cache
def extensions(form, c):
    table = {}
    for links, prior in hypotheses(4)[form, c]:
        added = {link for link in links if 3 in link}
        table.setdefault(links - added, []).append((added, prior))
    return table


@pytest.mark.parametrize(
    ("form", "expected"),
    {
        "partition": (0.9879, 1, 1),
        "chain": (0.2405, 0.5715, 0.6881),
        "order": (0.6677, 0.9919, 0.9952),
        "ring": (0.8653, 0.9962, 0.9975),
        "hierarchy": (0.2874, 0.9753, 0.9901),
        "unstructured": (0.5565, 0.9963, 1),
    }.items(),
)
def test_the_studied_systems_reveal_their_form(form, expected):
    passed = known(SYSTEMS[form])
    stages = [Company(passed.size, tuple(passed.links) * rounds) for rounds in (1, 3)] + [passed]
    assert [observe(one, DEFAULT).forms[form] for one in stages] == pytest.approx(
        expected, abs=6e-5
    )
    best = observe(stages[1], DEFAULT).best
    assert (best.form, best.links) == (form, passed.links)


def test_the_most_probable_structure_names_its_clusters():
    best = observe(known(parse("ca cb ad bd de")), DEFAULT).best
    clusters = best.structure.clusters()
    edges = sorted((clusters[a], clusters[b]) for a, b in best.structure.edges)
    assert edges == [([0, 1], [3]), ([2], [0, 1]), ([3], [4])]


@pytest.mark.parametrize(
    ("form", "favourite", "chance"),
    [
        ("chain", parse("ab bc cd de ef"), 0.500),
        ("order", frozenset(combinations(range(6), 2)), 0.693),
        ("ring", parse("ab bc cd de ef fa"), 0.709),
        ("partition", cliques(range(6)), 0.214),
    ],
)
def test_transfer_to_six_people(form, favourite, chance):
    best = transfer(known(SYSTEMS[form]), 6, DEFAULT).systems[0]
    assert canonical(6, best.links) == canonical(6, favourite)
    assert best.probability == pytest.approx(chance, abs=6e-4)
    assert form in best.forms


def test_rivals_fix_the_cost_or_copy():
    chain = known(SYSTEMS["chain"])
    rivals = transfer(chain, 6, DEFAULT).rivals
    fixed = observe(chain, rivals["fixed_cost"].parameters)
    assert fixed.forms["unstructured"] == pytest.approx(0.720, abs=6e-4)
    assert is_copy(chain, 6, rivals["copying"].sample(np.random.default_rng(0)))
    assert rivals["copying"].probability(parse("fa ad db")) == 1
    assert not is_copy(chain, 6, parse("ab bc cd ef"))


def test_samples_follow_the_transfer_distribution():
    found, generator = transfer(Company(3, ((0, 1),)), 3, DEFAULT), np.random.default_rng(0)
    drawn = Counter(canonical(3, found.sample(generator)) for _ in range(4000))
    for system in found.systems:
        assert drawn[canonical(3, system.links)] / 4000 == pytest.approx(
            system.probability, abs=0.03
        )


def test_newcomers_to_the_studied_systems():
    order = newcomer(known(SYSTEMS["order"]), (4, 0), DEFAULT)
    assert order.links[4, 3] == pytest.approx(0.992, abs=6e-4)
    random = newcomer(known(SYSTEMS["unstructured"]), (3, 4), DEFAULT)
    assert random.links[4, 1] == pytest.approx(0.363, abs=6e-4)
    assert {link for link, value in random.neighbour.items() if value} == {(3, 4), (2, 4)}
    joined = newcomer(known(cliques((0, 1, 2), (3, 4, 5))), (6, 0), DEFAULT).links
    assert {link for link in joined if joined[link] > 0.999} == cliques((0, 1, 2, 6)) - cliques(
        (0, 1, 2)
    )


def test_a_system_can_have_several_forms():
    assert forms_of(3, parse("ab bc")) == ("chain", "hierarchy")
    assert forms_of(4, SYSTEMS["unstructured"]) == ()


def test_very_many_envelopes_do_not_overflow():
    belief = observe(Company(4, tuple(SYSTEMS["ring"]) * 50_000), DEFAULT)
    assert belief.forms["ring"] == pytest.approx(0.9975, abs=1e-4)


@pytest.mark.parametrize("company", [Company(8), Company(3, ((0, 0),)), Company(3, ((0, 3),))])
def test_impossible_companies_are_refused(company):
    with pytest.raises(InputError):
        observe(company, DEFAULT)


@pytest.mark.parametrize("values", [{"noise": 0}, {"costs": ()}, {"costs": (math.nan,)}])
def test_impossible_parameters_are_refused(values):
    with pytest.raises(InputError, match=next(iter(values))):
        MailroomParameters(**values)
