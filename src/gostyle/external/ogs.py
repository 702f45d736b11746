"""Downloads a player's games from OGS (online-go.com)."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import numpy as np
from sgfmill import sgf_grammar

from gostyle.errors import GostyleError, UnknownPlayerError
from gostyle.external.http_client import HttpClient, ResponseError, ServerError
from gostyle.external.ogs_rows import GameRow, get_field, get_id, parse_game_row
from gostyle.records.filters import DateBound, check_positive_integer, match_dates, match_sizes
from gostyle.records.names import name_key
from gostyle.records.table import Problem
from gostyle.storage import StrPath, open_atomic

SERVERS = ("ogs",)
DEFAULT_SERVER_URL = "https://online-go.com"
DEFAULT_GAME_COUNT = 60
PAGE_SIZE = 100
MAX_CONSECUTIVE_FAILURES = 3


@dataclass
class FetchResult:
    """The outcome of `fetch_games`.

    Attributes
    ----------
    player : the name as the server spells it.
    downloaded : the files that this call wrote, newest game first.
    existing : the files of the requested games that the directory already had.
    skipped : the number of listed games that were not saved, by reason, such as "private" or "rengo".
    problems : the downloads that failed. The next call tries them again.
    """

    player: str
    downloaded: list[Path] = field(default_factory=list)
    existing: list[Path] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)


class _OgsApi:
    def __init__(self, client: HttpClient, server_url: str) -> None:
        self._client, self._api_url = client, f"{server_url.rstrip('/')}/api/v1"

    def _build_url(self, path: str, **query: object) -> str:
        return f"{self._api_url}/{path}?{urlencode(query, quote_via=quote, errors='replace')}".rstrip("?")

    def _get_page(self, url: str) -> dict[str, Any]:
        body = self._client.get_body(url)
        try:
            page = json.loads(body)
        except ValueError, RecursionError:
            page = None
        if get_field(page, list, "results") is None:
            raise ServerError(f"{url} did not return a JSON object with a 'results' list")
        return page

    def find_player(self, name: str) -> tuple[int, str]:
        """Return the id and the exact name. Only the prefix query ignores case."""
        queries = {"username": name}, {"username__istartswith": name, "ordering": "username"}
        for query in queries:
            players = {
                get_field(player, str, "username") or "": player_id
                for player in self._get_page(self._build_url("players/", **query))["results"]
                if (player_id := get_id(player))
            }
            for username in sorted(players, key=lambda username: username != name):
                if username.casefold() == name.casefold():
                    return players[username], username
        similar = (
            f"; names that start with it are {', '.join(map(repr, list(players)[:5]))}" if players else ""
        )
        raise UnknownPlayerError(f"OGS has no player named {name!r}{similar}")

    def iter_rows(self, player_id: int) -> Iterator[GameRow | None]:
        """Yield each game once, the last finished first, and None for each row without a valid id."""
        url = self._build_url(
            f"players/{player_id}/games/", ordering="-ended", ended__isnull="false", page_size=PAGE_SIZE
        )
        seen_ids: set[int] = set()
        stale_page_count = 0
        while True:
            try:
                page = self._get_page(url)
            except ResponseError as error:
                if error.status == HTTPStatus.NOT_FOUND and seen_ids:  # a page past the end
                    return
                raise
            stale_page_count += 1
            for row in map(parse_game_row, page["results"]):
                if row is None:
                    yield None
                elif row.game_id not in seen_ids:  # a game that ends meanwhile shifts the pages
                    seen_ids.add(row.game_id)
                    stale_page_count = 0
                    yield row
            if not (next_url := get_field(page, str, "next")):
                return
            if stale_page_count >= MAX_CONSECUTIVE_FAILURES:
                raise ServerError(f"{stale_page_count} consecutive pages of the game list have no new game")
            url = self._client.resolve_url(url, next_url)

    def download_record(self, row: GameRow) -> bytes:
        """Return the SGF record, with the ranks of `row` in place of its own, which are unreliable."""
        url = self._build_url(f"games/{row.game_id}/sgf")
        body = self._client.get_body(url)
        try:
            tree = sgf_grammar.parse_sgf_game(body)
        except ValueError as error:
            raise ResponseError(f"{url} did not return an SGF record: {error}") from error
        root = tree.sequence[0]
        for identifier, rank in (("BR", row.black_rank), ("WR", row.white_rank)):
            root.pop(identifier, None)
            if rank is not None:
                root[identifier] = [str(rank).encode()]
        return sgf_grammar.serialise_game_tree(tree)


class _RowFilter:
    """The filters of `Games.filter`, applied to list rows. The constructor validates them."""

    def __init__(
        self,
        since: DateBound | None,
        until: DateBound | None,
        size: int | Iterable[int] | None,
        opponent: str | Iterable[str] | None,
    ) -> None:
        self._since, self._until = since, until
        match_dates(np.empty(0, "datetime64[D]"), since, until)
        all_sizes = np.arange(256, dtype=np.uint8)
        self._sizes = None if size is None else set(all_sizes[match_sizes(all_sizes, size)].tolist())
        self._opponent_keys = set(map(name_key, [opponent] if isinstance(opponent, str) else opponent or ()))

    def is_before_range(self, row: GameRow) -> bool:
        dates = np.array([row.end_date], "datetime64[D]")
        return row.end_date is not None and not match_dates(dates, self._since, None)[0]

    def matches(self, row: GameRow) -> bool:
        return (
            bool(match_dates(np.array([row.end_date], "datetime64[D]"), self._since, self._until)[0])
            and (self._sizes is None or row.size in self._sizes)
            and (
                not self._opponent_keys or not self._opponent_keys.isdisjoint(map(name_key, row.player_names))
            )
        )


def _save_game(api: _OgsApi, row: GameRow, path: Path, result: FetchResult) -> bool:
    """Download one record to `path`, and enter it in `result`. Return False if the download failed."""
    try:
        record = api.download_record(row)
    except ResponseError as error:
        if error.status == HTTPStatus.FORBIDDEN:
            result.skipped["private"] += 1
            return True
        result.problems.append(Problem(f"game {row.game_id}", str(error)))
        return False
    with open_atomic(path) as file:
        file.write(record)
    result.downloaded.append(path)
    return True


def fetch_games(
    server: str,
    player: str,
    output_directory: StrPath,
    last: int | None = DEFAULT_GAME_COUNT,
    *,
    since: DateBound | None = None,
    until: DateBound | None = None,
    size: int | Iterable[int] | None = None,
    opponent: str | Iterable[str] | None = None,
    server_url: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> FetchResult:
    """Download a player's newest finished games, at one request a second.

    Each game is written atomically to `ID.sgf`, with the ranks that its players had at the time. Existing
    files count toward `last`, and are not downloaded again. Rengo, annulled, uploaded, non-square and private
    games are skipped, and do not count.

    Parameters
    ----------
    server : "ogs", the only supported server.
    player : the user name, in any case.
    output_directory : created if it does not exist.
    last : the number of games, or None for all.
    since, until, size, opponent : as in `Games.filter`. The dates apply to the end of a game.
    server_url : replaces "https://online-go.com". No other host is contacted.
    progress : called after each game with the number of games that are in the directory so far.

    Returns
    -------
    The files, the skipped games and the failed downloads.

    Raises
    ------
    UnknownPlayerError : if the server has no such player.
    ServerError : if the server is unreachable, keeps throttling, sends an invalid list, or fails three
        downloads in a row. The files written so far are complete, and the next call continues from them.
    """
    if str(server).lower() not in SERVERS:
        raise GostyleError(f"server must be 'ogs', got {server!r}")
    if not isinstance(player, str) or not player.strip():
        raise GostyleError(f"player must be a non-empty user name, got {player!r}")
    if last is not None:
        check_positive_integer("last", last)
    row_filter = _RowFilter(since, until, size, opponent)
    server_url = DEFAULT_SERVER_URL if server_url is None else server_url
    with closing(HttpClient(server_url)) as client:
        api = _OgsApi(client, server_url)
        player_id, username = api.find_player(player.strip())
        Path(output_directory).mkdir(parents=True, exist_ok=True)
        result, failure_count = FetchResult(username), 0
        for row in api.iter_rows(player_id):
            if row is None:
                result.skipped["without a valid id"] += 1
                continue
            if row_filter.is_before_range(row):
                break
            if not row_filter.matches(row):
                continue
            path = Path(output_directory, f"{row.game_id}.sgf")
            if row.skip_reason:
                result.skipped[row.skip_reason] += 1
            elif path.exists():
                result.existing.append(path)
            else:
                failure_count = 0 if _save_game(api, row, path, result) else failure_count + 1
                if failure_count == MAX_CONSECUTIVE_FAILURES:
                    raise ServerError(f"{failure_count} downloads in a row failed; {result.problems[-1]}")
            file_count = len(result.downloaded) + len(result.existing)
            if progress is not None:
                progress(file_count)
            if file_count + len(result.problems) == last:
                break
    return result
