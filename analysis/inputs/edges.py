"""Edge lists: one row per event or pair, perhaps with a weight."""

from dataclasses import dataclass, replace

import numpy as np

from blicketlab.analysis.inputs import cells
from blicketlab.analysis.inputs.grid import Grid, quoted
from blicketlab.analysis.inputs.matrix import Matrix, is_word
from blicketlab.analysis.inputs.table import MAX_TITLE_ROWS, Names, Table, find_table, table_at
from blicketlab.model_backend.errors import InputError

_ENDS = [
    ("from", "to"),
    ("source", "target"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("actor", "receiver"),
    ("actor", "recipient"),
    ("giver", "receiver"),
    ("winner", "loser"),
    ("ego", "alter"),
]
# The headings of weights, and the kind of data that each one shows.
_WEIGHTS = (
    dict.fromkeys(["count", "counts", "n", "frequency", "freq", "times", "wins"], "relation")
    | dict.fromkeys(["distance", "dissimilarity"], "distance")
    | {"similarity": "similarity", "weight": "", "weights": "", "value": ""}
)
_NOT_WEIGHTS = {"id", "index", "sequence", "seq", "trial", "session", "time", "date", "day", "year"}


@dataclass(frozen=True)
class EdgeList:
    """A table, the columns that name the two ends of an edge, and the column of weights."""

    table: Table
    ends: tuple[str, str]
    weight: str | None

    def evident_kind(self) -> str | None:
        """The kind of data, if the table leaves no doubt."""
        if self.weight is None:
            return "relation"
        if kind := _WEIGHTS[cells.keyword(self.weight)]:
            return kind
        # Similarities and distances would be given for every pair, and alike in both directions.
        weights: dict[frozenset[str], set[float]] = {}
        for row in self.table:
            pair = frozenset(row.text(end) for end in self.ends)
            weights.setdefault(pair, set()).add(row.number(self.weight))
        entities = len(frozenset().union(*weights))
        complete = sum(len(pair) == 2 for pair in weights) == entities * (entities - 1) // 2
        whole = all(weight.is_integer() for found in weights.values() for weight in found)
        differ = any(len(found) > 1 for found in weights.values())
        return "relation" if whole and (differ or not complete) else None

    def matrix(self, max_entities: int, add_repeats: bool) -> Matrix:
        """(n, n) weights, NaN for a pair that is not listed."""
        names, weights = Names(), dict[tuple[int, int], float]()
        first_rows: dict[int, int] = {}
        for row in self.table:
            a, b = (names.number(row, end) for end in self.ends)
            if len(names.numbers) > max_entities:
                raise row.error(f"there are more than the limit of {max_entities:,} entities.")
            for end in (a, b):
                first_rows.setdefault(end, self.table.grid.row_numbers[row.index])
            if add_repeats:
                count = row.count(self.weight) if self.weight else 1
                weights[a, b] = weights.get((a, b), 0) + count
            elif self.weight is None:
                raise row.error("expected a column 'value' beside the two names.")
            elif weights.setdefault((a, b), row.number(self.weight)) != row.number(self.weight):
                raise row.error("this pair has another value above. Expected one for each pair.")
        values = np.full((len(names.numbers),) * 2, np.nan)
        values[tuple(np.transpose(list(weights)))] = list(weights.values())
        labels = list(names.numbers)
        return Matrix(self.table.name, values, list(first_rows.values()), labels, labels)


def find_edge_list(grid: Grid, kind: str | None) -> EdgeList | None:
    """The grid as an edge list, if its headings or its two columns of names say that it is one."""
    for ends in _ENDS:
        if (table := find_table(grid, [ends])) is not None and not _is_matrix(table, ends):
            return _with_weight(table, ends)
    last = [position for position, text in enumerate(grid.rows[-1]) if text]
    if len(grid.rows) < 2 or not 2 <= len(last) <= 12:
        return None
    titles = enumerate(grid.rows[:MAX_TITLE_ROWS])
    top = next((index for index, row in titles if sum(map(bool, row)) >= len(last) - 1 > 0), 0)
    top += sum(map(bool, grid.rows[top])) == 1
    grid = grid.from_row(min(top, len(grid.rows) - 2))
    columns = {j: [row[j] if j < len(row) else "" for row in grid.rows] for j in last}
    named = [j for j in last if all(map(is_word, columns[j][1:50]))]
    if not named and kind not in (None, "features") and len(last) <= 3 < len(grid.rows) - 1:
        named = last[:2]  # too tall for a square, so the entities must be numbered
    pairs = [(a, b) for a in named for b in named if a < b]
    shared = [(a, b) for a, b in pairs if set(columns[a][1:]) & set(columns[b][1:]) - {""}]
    if not shared and not (len(pairs) == 1 and (kind == "relation" or len(last) == 2)):
        return None
    a, b = (shared or pairs)[0]
    first, below = grid.rows[0], set(columns[a][1:] + columns[b][1:])
    is_edge = {columns[a][0], columns[b][0]} & below or not all(
        is_word(text) for text in first if text
    )
    if is_edge and not grid.has_header:
        made_up = {a: "from", b: "to"} | ({last[2]: "weight"} if last[:-1] == [a, b] else {})
        header = [made_up.get(j, f"column {j + 1}") for j in range(len(grid.rows[-1]))]
        rows, numbers = [header, *grid.rows], grid.row_numbers[:1] + grid.row_numbers
        grid = replace(grid, rows=rows, row_numbers=numbers)
    table = table_at(grid, 0)
    headings = {position: heading for heading, position in table.positions.items()}
    if a not in headings or b not in headings:
        raise grid.error(0, "expected the headings 'from' and 'to' over the two columns of names.")
    return _with_weight(table, (headings[a], headings[b]))


def _is_matrix(table: Table, ends: tuple[str, str]) -> bool:
    """Whether `from` and `to`, say, are only two of the entities or features."""
    rows = table.grid.rows[1:]
    return (
        table.positions[ends[0]] > 0
        and all(is_word(row[0]) and not any(map(is_word, row[1:])) for row in rows)
        and len({row[0] for row in rows}) == len(rows) < len(table.columns) + 1
    )


def _with_weight(table: Table, ends: tuple[str, str]) -> EdgeList:
    if not len(table):
        raise InputError(f"{table.name} has a header but no rows.")
    others = table.other_columns(*ends)
    weights = [column for column in others if cells.keyword(column) in _WEIGHTS]
    if len(weights) > 1:
        both = " and ".join(map(quoted, weights[:2]))
        raise table.grid.error(0, f"both {both} could be the weights. Keep one.")
    for column in [] if weights else others:
        texts = [row.raw(column) for row in table if not row.is_missing(column)]
        counts_rows = texts == [str(row.index) for row in table]
        is_known = _NOT_WEIGHTS.intersection(cells.keyword(column).split("_"))
        if texts and not any(map(is_word, texts[:50])) and not counts_rows and not is_known:
            problem = "if these numbers are weights, name the column 'weight'. If not, remove it."
            raise table.grid.error(0, problem, quoted(column))
    return EdgeList(table, ends, weights[0] if weights else None)
