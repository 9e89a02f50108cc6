"""A structure: a graph on clusters of entities."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

Edge = tuple[int, int]


@dataclass(frozen=True)
class Structure:
    """Entity i is in cluster `assignment[i]`. A tree's junctions and a grid's gaps are empty.

    `edges` run from -> to in a directed form, and are listed once, either way round, in any other.
    An order lists only its path, and no form lists self-links. A grid or cylinder has a `shape`
    (rows, columns), with cluster `row * columns + column`; a cylinder's rows are its rings.
    """

    assignment: tuple[int, ...]
    cluster_count: int
    edges: tuple[Edge, ...] = ()
    shape: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        # Arrays are welcome, but only plain tuples can be hashed and written as JSON.
        object.__setattr__(self, "assignment", tuple(map(int, self.assignment)))
        object.__setattr__(self, "cluster_count", int(self.cluster_count))
        object.__setattr__(self, "edges", tuple((int(a), int(b)) for a, b in self.edges))
        if self.shape is not None:
            object.__setattr__(self, "shape", tuple(map(int, self.shape)))

    @classmethod
    def from_clusters(
        cls, clusters: Iterable[Iterable[int]], edges: Iterable[Edge] = ()
    ) -> "Structure":
        """The structure whose clusters have these members."""
        members = [list(cluster) for cluster in clusters]
        home = {entity: index for index, cluster in enumerate(members) for entity in cluster}
        return cls(tuple(home[entity] for entity in range(len(home))), len(members), tuple(edges))

    def clusters(self) -> list[list[int]]:
        """The members of each cluster."""
        members: list[list[int]] = [[] for _ in range(self.cluster_count)]
        for entity, cluster in enumerate(self.assignment):
            members[cluster].append(entity)
        return members

    def neighbours(self) -> list[list[int]]:
        """The clusters that share an edge with each cluster, whatever its direction."""
        adjacent: list[list[int]] = [[] for _ in range(self.cluster_count)]
        for a, b in self.edges:
            adjacent[a].append(b)
            adjacent[b].append(a)
        return adjacent

    def moved(self, entities: Collection[int], cluster: int) -> "Structure":
        """The same graph with these entities in `cluster`."""
        assignment = list(self.assignment)
        for entity in entities:
            assignment[entity] = cluster
        return replace(self, assignment=tuple(assignment))

    def walk(self) -> list[int]:
        """Clusters in depth-first order from one with fewest edges: along a chain, round a ring.

        Clusters that cannot be reached are left out.
        """
        adjacent = self.neighbours()
        stack = [min(range(self.cluster_count), key=lambda cluster: len(adjacent[cluster]))]
        visited: dict[int, None] = {}
        while stack:
            cluster = stack.pop()
            if cluster not in visited:
                visited[cluster] = None
                stack.extend(adjacent[cluster])
        return list(visited)
