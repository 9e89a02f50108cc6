"""Where a structure starts and which way it runs, for drawing it and for writing it down."""

from dataclasses import dataclass

from blicketlab.model_backend.forms.form import Fit
from blicketlab.model_backend.forms.structure import Structure


@dataclass(frozen=True)
class Rooted:
    """`order` starts at the root and puts parents first. `depths` are distances from the root."""

    order: list[int]
    children: list[list[int]]
    depths: list[float]


def is_acyclic(structure: Structure) -> bool:
    """Whether the clusters are all connected, and without cycles."""
    return len(structure.edges) + 1 == structure.cluster_count == len(structure.walk())


def along(fit: Fit) -> list[int]:
    """The clusters along a path or round a ring, in the direction of its arrows."""
    order = fit.structure.walk()
    is_backwards = fit.form.directed and (order[0], order[1]) not in fit.structure.edges
    return order[::-1] if is_backwards else order


def rooted(fit: Fit, by_length: bool = True) -> Rooted:
    """Hang a graph without cycles from its source if it is directed, or else from its centre."""
    structure = fit.structure
    lengths = (by_length and fit.edge_lengths) or (1.0,) * len(structure.edges)
    adjacent: list[dict[int, float]] = [{} for _ in range(structure.cluster_count)]
    for (a, b), length in zip(structure.edges, lengths, strict=True):
        adjacent[a][b] = adjacent[b][a] = length
    nodes = range(structure.cluster_count)
    if fit.form.directed:
        return _hung(adjacent, min(set(nodes) - {b for _, b in structure.edges}))
    from_one_end = _hung(adjacent, max(nodes, key=_hung(adjacent, 0).depths.__getitem__)).depths
    from_other = _hung(adjacent, max(nodes, key=from_one_end.__getitem__)).depths
    inner = [node for node in nodes if len(adjacent[node]) > 1] or nodes
    return _hung(adjacent, min(inner, key=lambda node: max(from_one_end[node], from_other[node])))


def _hung(adjacent: list[dict[int, float]], root: int) -> Rooted:
    """Smaller subtrees come first, which makes a drawing easier to follow."""
    children: list[list[int]] = [[] for _ in adjacent]
    depths, reached = {root: 0.0}, [root]
    for node in reached:
        children[node] = [other for other in adjacent[node] if other not in depths]
        depths |= {child: depths[node] + adjacent[node][child] for child in children[node]}
        reached += children[node]
    sizes = [1] * len(adjacent)
    for node in reversed(reached):
        children[node].sort(key=sizes.__getitem__)
        sizes[node] += sum(sizes[child] for child in children[node])
    order, stack = [], [root]
    while stack:
        order.append(stack.pop())
        stack += reversed(children[order[-1]])
    return Rooted(order, children, [depths[node] for node in range(len(adjacent))])
