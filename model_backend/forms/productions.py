"""The productions of the graph grammars: ways to split a cluster in two (thesis, figure 6-2)."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from blicketlab.model_backend.forms.structure import Edge, Structure

# split(structure, cluster, leaving) gives the structures in which the entities `leaving` have left
# `cluster` for a new one.
Split = Callable[[Structure, int, Collection[int]], Iterable[Structure]]

FIRST, SECOND = 0, 1


@dataclass(frozen=True)
class Production:
    """Replace a parent node with two children, FIRST and SECOND (the meta-grammar of figure 6-3).

    The children in `incoming` inherit the edges into the parent, and those in `outgoing` the edges
    out of it. `between` joins the children. In a `closed` grammar the seed has a self-link.
    """

    incoming: tuple[int, ...] = ()
    outgoing: tuple[int, ...] = ()
    between: tuple[Edge, ...] = ()
    closed: bool = False

    def __call__(
        self, structure: Structure, cluster: int, leaving: Collection[int]
    ) -> Iterator[Structure]:
        new = structure.cluster_count
        old_edges = list(structure.edges)
        if self.closed and len(old_edges) < new:
            # The edge that closes a ring of one or two is not always listed.
            old_edges.append((old_edges[0][1], old_edges[0][0]) if old_edges else (0, 0))
        for children in (cluster, new), (new, cluster):
            senders = {cluster: [children[child] for child in self.outgoing]}
            receivers = {cluster: [children[child] for child in self.incoming]}
            edges = [(children[a], children[b]) for a, b in self.between]
            for a, b in old_edges:
                edges += [(x, y) for x in senders.get(a, [a]) for y in receivers.get(b, [b])]
            yield Structure(structure.assignment, new + 1, tuple(edges)).moved(leaving, new)


APART = Production()
CLIQUE = Production((FIRST, SECOND), (FIRST, SECOND), ((FIRST, SECOND),))
INSERT = Production((FIRST,), (SECOND,), ((FIRST, SECOND),))
INSERT_IN_RING = Production((FIRST,), (SECOND,), ((FIRST, SECOND),), closed=True)
CHILD = Production((FIRST,), (FIRST,), ((FIRST, SECOND),))
SIBLING = Production((FIRST, SECOND), (FIRST,))


def branch(structure: Structure, cluster: int, leaving: Collection[int]) -> Iterator[Structure]:
    """A tree's leaf becomes a junction with two leaves."""
    new = structure.cluster_count
    if new == 1:
        yield Structure(structure.assignment, 2, ((0, 1),)).moved(leaving, new)
        return
    junction = new + 1
    renamed = {cluster: junction}
    edges = [(renamed.get(a, a), renamed.get(b, b)) for a, b in structure.edges]
    edges += [(junction, cluster), (junction, new)]
    yield Structure(structure.assignment, new + 2, tuple(edges)).moved(leaving, new)


def path_edges(length: int, closed: bool = False) -> tuple[Edge, ...]:
    """The undirected chain 0, 1, 2..., or the ring if `closed`."""
    closing = ((length - 1, 0),) if closed and length > 2 else ()
    return (*((node, node + 1) for node in range(length - 1)), *closing)


def lattice(assignment: Iterable[int], rows: int, columns: int, closed: bool) -> Structure:
    """The product of a chain of rows and a chain of columns, or a ring of columns if `closed`."""
    across = path_edges(columns, closed)
    edges = [(row * columns + a, row * columns + b) for row in range(rows) for a, b in across]
    edges += [(cell, cell + columns) for cell in range((rows - 1) * columns)]
    return Structure(tuple(assignment), rows * columns, tuple(edges), (rows, columns))


@dataclass(frozen=True)
class LatticeSplit:
    """Grow either dimension of a grid or cylinder, or spread into an empty cell next door."""

    closed: bool

    def __call__(
        self, structure: Structure, cluster: int, leaving: Collection[int]
    ) -> Iterator[Structure]:
        rows, columns = structure.shape or (1, 1)
        places = [divmod(cell, columns) for cell in structure.assignment]
        row, column = divmod(cluster, columns)
        for new in row, row + 1:
            cells = [(r + (r >= new)) * columns + c for r, c in places]
            grown = lattice(cells, rows + 1, columns, self.closed)
            yield grown.moved(leaving, new * columns + column)
        for new in column, column + 1:
            cells = [r * (columns + 1) + c + (c >= new) for r, c in places]
            grown = lattice(cells, rows, columns + 1, self.closed)
            yield grown.moved(leaving, row * (columns + 1) + new)
        for cell in structure.neighbours()[cluster]:
            if cell not in structure.assignment:
                yield structure.moved(leaving, cell)
