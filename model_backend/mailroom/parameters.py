"""What the mailroom learner is given. This module imports no numerical library."""

from dataclasses import dataclass
from typing import NamedTuple

from blicketlab.model_backend.errors import InputError

MAX_PEOPLE = 7
MAX_COST = 20
FORMS = ("partition", "chain", "order", "ring", "hierarchy", "unstructured")

Link = tuple[int, int]  # (sender, receiver)
Links = frozenset[Link]


@dataclass(frozen=True)
class MailroomParameters:
    """`noise` is the chance that an envelope ignores the links.

    A structure with k clusters has prior exp(-c k), and c is any of `costs` with equal chance.
    """

    noise: float = 0.01
    costs: tuple[float, ...] = (3.0, 0.0, -3.0)

    def __post_init__(self) -> None:
        object.__setattr__(self, "costs", tuple(self.costs))
        if not 0 < self.noise < 1:
            raise InputError(f"noise: expected a number above 0 and below 1, not {self.noise}.")
        if not self.costs or not all(abs(cost) <= MAX_COST for cost in self.costs):
            raise InputError(
                f"costs: expected one or more numbers from -{MAX_COST} to {MAX_COST},"
                f" not {list(self.costs)}."
            )


class Company(NamedTuple):
    """What a learner knows of the people 0..size-1.

    `links` are all the company's links, once those are known. Until then the envelopes are the
    only evidence.
    """

    size: int
    envelopes: tuple[Link, ...] = ()
    links: Links | None = None

    def seen_links(self) -> Links:
        """The known links, or else those that an envelope has travelled."""
        return frozenset(self.envelopes) if self.links is None else self.links


def check_system(size: int, links: Links) -> None:
    """Refuse a company that is too large to enumerate, or links that are not its own."""
    if not 2 <= size <= MAX_PEOPLE:
        raise InputError(f"A company has 2 to {MAX_PEOPLE} people, not {size}.")
    for sender, receiver in links:
        if sender == receiver or not (0 <= sender < size and 0 <= receiver < size):
            raise InputError(
                f"A link joins two different people from 0 to {size - 1}, not {sender} and"
                f" {receiver}."
            )
