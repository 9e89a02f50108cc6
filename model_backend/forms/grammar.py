"""The thesis's forms (figure 6-2), each with its productions, its check and its count C(k)."""

from dataclasses import replace
from functools import partial
from math import factorial, prod

from blicketlab.model_backend.forms import productions
from blicketlab.model_backend.forms.form import Form
from blicketlab.model_backend.forms.structure import Structure


def _has_no_edges(structure: Structure) -> bool:
    return not structure.edges


def _is_complete(structure: Structure) -> bool:
    k = structure.cluster_count
    return len(structure.edges) == k * (k - 1) // 2


def _is_hierarchy(structure: Structure) -> bool:
    return len(structure.edges) + 1 == structure.cluster_count == len(structure.walk())


def _is_rooted(structure: Structure) -> bool:
    return _is_hierarchy(structure) and _distinct(structure, end=1)


def _is_chain(structure: Structure) -> bool:
    return _is_hierarchy(structure) and max(map(len, structure.neighbours())) <= 2


def _is_directed_chain(structure: Structure) -> bool:
    return _is_rooted(structure) and _distinct(structure, end=0)


def _is_cycle(structure: Structure) -> bool:
    degrees = set(map(len, structure.neighbours()))
    return degrees == {2} and len(structure.walk()) == structure.cluster_count


def _is_ring(structure: Structure) -> bool:
    return _is_chain(structure) if structure.cluster_count <= 2 else _is_cycle(structure)


def _is_directed_ring(structure: Structure) -> bool:
    return structure.cluster_count == 1 or (_is_cycle(structure) and _distinct(structure, end=0))


def _is_tree(structure: Structure) -> bool:
    occupied = set(structure.assignment)
    return _is_hierarchy(structure) and all(
        len(adjacent) <= 1 if cluster in occupied else len(adjacent) == 3
        for cluster, adjacent in enumerate(structure.neighbours())
    )


def _is_lattice(structure: Structure, closed: bool) -> bool:
    if structure.shape is None:
        return False
    rows, columns = structure.shape
    expected = productions.lattice(structure.assignment, rows, columns, closed)
    return (
        structure.cluster_count == expected.cluster_count
        and set(map(frozenset, structure.edges)) == set(map(frozenset, expected.edges))
        and len({cell // columns for cell in structure.assignment}) == rows
        and len({cell % columns for cell in structure.assignment}) == columns
    )


def _distinct(structure: Structure, end: int) -> bool:
    """Whether no two edges share their tail (end 0) or their head (end 1)."""
    return len({edge[end] for edge in structure.edges}) == len(structure.edges)


def _product(name: str, columns: Form, closed: bool) -> Form:
    return Form(
        name,
        [productions.LatticeSplit(closed)],
        partial(_is_lattice, closed=closed),
        count=None,
        empty_clusters=True,
        factors=(CHAIN, columns),
    )


_IN_LINE = (productions.INSERT,)
_IN_RING = (productions.INSERT_IN_RING,)
_IN_HIERARCHY = (productions.CHILD, productions.INSERT, productions.SIBLING)

PARTITION = Form("partition", [productions.APART], _has_no_edges, lambda k: 1)
CONNECTED = Form("connected", [productions.CLIQUE], _is_complete, lambda k: 1)
CHAIN = Form("chain", _IN_LINE, _is_chain, lambda k: max(1, factorial(k) // 2))
DIRECTED_CHAIN = Form("chain-directed", _IN_LINE, _is_directed_chain, factorial, directed=True)
ORDER = replace(DIRECTED_CHAIN, name="order", transitive=True)
RING = Form("ring", _IN_RING, _is_ring, lambda k: max(1, factorial(k - 1) // 2))
DIRECTED_RING = Form(
    "ring-directed", _IN_RING, _is_directed_ring, lambda k: factorial(k - 1), directed=True
)
HIERARCHY = Form("hierarchy", _IN_HIERARCHY, _is_hierarchy, lambda k: k ** max(0, k - 2))
DIRECTED_HIERARCHY = Form(
    "hierarchy-directed", _IN_HIERARCHY, _is_rooted, lambda k: k ** (k - 1), directed=True
)
TREE = Form(
    "tree",
    [productions.branch],
    _is_tree,
    lambda k: prod(range(2 * k - 5, 0, -2)),
    empty_clusters=True,
)
GRID = _product("grid", CHAIN, closed=False)
CYLINDER = _product("cylinder", RING, closed=True)

FEATURE_FORMS = {
    form.name: form for form in (PARTITION, CONNECTED, CHAIN, RING, HIERARCHY, TREE, GRID, CYLINDER)
}
RELATION_FORMS = {
    variant.name: variant
    for form in (
        PARTITION,
        CONNECTED,
        CHAIN,
        DIRECTED_CHAIN,
        ORDER,
        RING,
        DIRECTED_RING,
        HIERARCHY,
        DIRECTED_HIERARCHY,
    )
    for variant in (form, replace(form, name=f"{form.name}-self", self_links=True))
}
