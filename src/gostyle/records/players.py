"""The players of a collection: one id for all spellings of a name."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
lazy from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray

from gostyle.records.fields import unescape_text
from gostyle.records.names import name_key, parse_player
from gostyle.records.rank import Rank

NO_PLAYER = -1
_MAX_SUGGESTIONS = 5


@dataclass(frozen=True)
class ParsedPlayers:
    """The distinct pairs of a name and a rank in some games."""

    spellings: list[str]
    """The names as recorded, with any rank in them."""
    names: list[str | None]
    ranks: list[Rank | None]
    indices: NDArray[np.intp]
    """Shape (n_games, 2): the index of Black and of White in the lists."""

    def get_names(self) -> NDArray[np.object_]:
        return np.array(self.names, object)[self.indices]

    def get_ranks(self) -> NDArray[np.object_]:
        return np.array(self.ranks, object)[self.indices]

    def get_rank_texts(self) -> NDArray[np.object_]:
        return np.array([rank and str(rank) for rank in self.ranks], object)[self.indices]

    def get_rank_values(self) -> NDArray[np.float64]:
        return np.array([rank and rank.value for rank in self.ranks], np.float64)[self.indices]


@dataclass(frozen=True)
class PlayerIndex:
    names: list[str]
    """The most frequent spelling of each player's name, by id."""
    ids: dict[str, int]
    """The id for each `name_key`."""
    player_ids: NDArray[np.int32]
    """Shape (n_games, 2): the ids of Black and White, or NO_PLAYER where the record has no name."""

    def find_id(self, name: str) -> int | None:
        return self.ids.get(name_key(name))


def parse_players(codes: NDArray[np.int32], texts: Sequence[str]) -> ParsedPlayers:
    """Parse each distinct name and rank once. `codes` indexes `texts` with each game's PB, PW, BR and WR."""
    pairs, inverse = np.unique(codes[:, :2].astype(np.int64) << 32 | codes[:, 2:], return_inverse=True)
    spellings = [unescape_text(texts[code]) for code in (pairs >> 32).tolist()]
    rank_codes = (pairs & 0xFFFFFFFF).tolist()
    rank_texts = {code: unescape_text(texts[code]) for code in set(rank_codes)}
    players = list(map(parse_player, spellings, map(rank_texts.__getitem__, rank_codes), strict=True))
    return ParsedPlayers(spellings, [name for name, _ in players], [rank for _, rank in players], inverse)


def build_player_index(players: ParsedPlayers) -> PlayerIndex:
    """Assign one id to all names with the same `name_key`, in the order of their first occurrence."""
    use_counts = np.bincount(players.indices.ravel()).tolist()
    ids: dict[str, int] = {}
    name_counts: list[Counter[str]] = []
    player_ids = [NO_PLAYER] * len(players.names)
    for i, name in enumerate(players.names):
        if name is not None:
            player_ids[i] = player_id = ids.setdefault(name_key(name), len(ids))
            if player_id == len(name_counts):
                name_counts.append(Counter())
            name_counts[player_id][name] += use_counts[i]
    for spelling, name, player_id in zip(players.spellings, players.names, player_ids, strict=True):
        if name is not None and spelling != name:
            ids.setdefault(name_key(spelling), player_id)
    names = [max(counts, key=counts.__getitem__) for counts in name_counts]
    return PlayerIndex(names, ids, np.array(player_ids, np.int32)[players.indices])


def suggest_names(name: str, candidates: Iterable[str]) -> str:
    """Return the hint for an unknown `name`. `candidates` is sorted by descending game count."""
    names = {name_key(candidate): candidate for candidate in candidates}
    if not names:
        return "the records name no players"
    key = name_key(name)
    nearest = [*get_close_matches(key, names), *(other for other in names if key in other)]
    listed = ", ".join(
        repr(names[other]) for other in list(dict.fromkeys(nearest or names))[:_MAX_SUGGESTIONS]
    )
    return f"the nearest names are {listed}" if nearest else f"those with the most games are {listed}"
