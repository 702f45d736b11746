import json
import socket
import time
from email.utils import formatdate
from itertools import repeat

import pytest
from command_line import assert_refused, run_gostyle
from ogs_server import OgsServer, Response, make_json_response, make_rating, make_record, make_row

from gostyle import GostyleError, UnknownPlayerError, read_games
from gostyle.external import http_client, ogs
from gostyle.external.http_client import ServerError
from gostyle.external.ogs_rows import parse_historical_rank

LIST_PATH = "/api/v1/players/7/games/"
pytestmark = pytest.mark.filterwarnings("ignore:the server is busy")


@pytest.fixture(autouse=True)
def delays(monkeypatch):
    """The arguments of `time.sleep`, which returns at once."""
    recorded = []
    monkeypatch.setattr(time, "sleep", recorded.append)
    return recorded


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """The default URL is replaced too, so that no test can contact the real server."""
    with OgsServer() as server:
        server.rows = [make_row(game_id) for game_id in (3, 2, 1)]
        monkeypatch.setattr(ogs, "DEFAULT_SERVER_URL", server.url)
        yield server


@pytest.fixture
def fetch(server, tmp_path):
    def fetch_from_mock(name="Alice", **options):
        return ogs.fetch_games("ogs", name, tmp_path / "games", server_url=server.url, **options)

    return fetch_from_mock


def get_ids(paths):
    return [int(path.stem) for path in paths]


def list_file_names(tmp_path):
    return sorted(path.name for path in (tmp_path / "games").iterdir())


def test_records_keep_moves_and_get_historical_ranks(fetch, server, tmp_path):
    server.rows[1]["historical_ratings"] = {}
    assert get_ids(fetch().downloaded) == [3, 2, 1]
    assert list_file_names(tmp_path) == ["1.sgf", "2.sgf", "3.sgf"]
    games = read_games(tmp_path / "games")
    assert not games.problems
    assert [f"{g.black_rank} {g.white_rank}" for g in games] == ["6k 1d", "None None", "6k 1d"]
    assert games[0].moves == read_games(make_record(1))[0].moves != []
    assert "GN[BR[1d\\] 対局]" in (tmp_path / "games" / "1.sgf").read_text("utf-8")


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (make_rating(1918), "1k"),
        (make_rating(1919), "1d"),
        (make_rating(0.5), "25k"),
        (make_rating(5000), "9d"),
        (make_rating(1500, 159.9), "6k"),
        (make_rating(1500, 160, ui_class="provisional"), "None"),
        (make_rating(professional=True, ranking=39), "3p"),
        (make_rating(professional=True, ranking=1045.0), "9p"),
        (make_rating(float("nan")), "None"),
        (make_rating(10**400), "None"),
        (make_rating("1500"), "None"),
        ({"ratings": None}, "None"),
        (None, "None"),
    ],
)
def test_rating_is_converted_to_rank(entry, expected):
    assert str(parse_historical_rank(entry)) == expected


@pytest.mark.parametrize(("name", "expected"), [("aLICE", "Alice"), ("林 小舟&co", "林 小舟&co")])
def test_name_is_found_in_any_case_and_script(fetch, name, expected):
    assert fetch(name).player == expected


def test_unknown_name_lists_prefix_matches_and_creates_nothing(fetch, tmp_path):
    with pytest.raises(UnknownPlayerError, match=r"'ali'.*'Alice', 'Alice2'"):
        fetch("ali")
    assert not list(tmp_path.iterdir())


def test_row_repeated_across_pages_is_downloaded_once(fetch, server):
    server.rows = [make_row(game_id) for game_id in (7, 6, 5, 5, 4, 3, 2, 1)]
    result = fetch()
    assert get_ids(result.downloaded) == server.get_requested_game_ids() == [7, 6, 5, 4, 3, 2, 1]
    assert not result.existing


def test_page_past_the_end_ends_the_list(fetch, server):
    page = {"results": [make_row(9)], "next": f"{server.url}{LIST_PATH}?ordering=-ended&page=5"}
    server.queued[LIST_PATH] = [make_json_response(page)]
    assert get_ids(fetch().downloaded) == [9]
    assert server.requests[-1].endswith("page=5")


def test_cyclic_next_url_is_an_error(fetch, server):
    server.queued[LIST_PATH] = [make_json_response({"results": [make_row(9)], "next": LIST_PATH})] * 20
    with pytest.raises(ServerError, match="no new game"):
        fetch()


def test_unsuitable_games_are_counted_and_not_requested(fetch, server, tmp_path):
    bot = {"black": {"username": "Alice"}, "white": {"username": "katago", "ui_class": "bot"}}
    server.rows = [
        make_row(1, ended=None),
        make_row(2, rengo=True, black=None, players=None, rengo_black_team=[None]),
        make_row(3, annulled=True),
        make_row(4, source="sgf"),
        make_row(5, height=9),
        make_row(6, players=bot, ended="2026-01-01T00:00:00"),
        *map(make_row, ["../escape", -1, True]),
        None,
    ]
    expected = dict.fromkeys(["unfinished", "rengo", "annulled", "uploaded", "not square"], 1)
    assert fetch().skipped == expected | {"without a valid id": 4}
    assert server.get_requested_game_ids() == [6]
    assert list_file_names(tmp_path) == ["6.sgf"]


def test_private_game_is_skipped_and_does_not_count_toward_last(fetch, server):
    server.queued["/api/v1/games/3/sgf"] = [Response(403)]
    result = fetch(last=1)
    assert (get_ids(result.downloaded), result.skipped, result.problems) == ([2], {"private": 1}, [])


def test_second_run_downloads_only_new_games(fetch, server):
    fetch()
    server.rows.insert(0, make_row(4))
    server.requests.clear()
    result = fetch(last=3)
    assert (get_ids(result.downloaded), get_ids(result.existing)) == ([4], [3, 2])
    assert server.get_requested_game_ids() == [4]
    assert not any("page=2" in request for request in server.requests)


@pytest.mark.parametrize(
    ("filters", "expected_ids"),
    [
        ({"since": "2025"}, [5, 4]),
        ({"until": "2025-06", "last": 2}, [4, 3]),
        ({"size": 9}, [3]),
        ({"opponent": "CAROL"}, [2]),
    ],
)
def test_filters_select_rows(fetch, server, filters, expected_ids):
    server.rows = [make_row(number, ended=f"{2021 + number}-06-30T23:00:00Z") for number in (5, 4, 3, 2, 1)]
    server.rows[2] |= {"width": 9, "height": 9}
    server.rows[3]["players"]["white"]["username"] = "Carol"
    assert get_ids(fetch(**filters).downloaded) == expected_ids


@pytest.mark.parametrize("options", [{"last": 0}, {"since": "May"}, {"size": 0}, {"name": " "}])
def test_invalid_arguments_send_no_request(fetch, server, options):
    with pytest.raises(GostyleError):
        fetch(**options)
    assert not server.requests


def test_requests_are_a_second_apart_and_name_gostyle(fetch, server, monkeypatch, delays):
    monkeypatch.setattr(time, "monotonic", lambda: 1000.0)
    fetch()
    assert delays == [0] + [1] * (len(server.requests) - 1)
    assert [agent.split("/")[0] for agent in server.user_agents] == ["gostyle"]


@pytest.mark.parametrize(("retry_after", "expected"), [("7", 7), (None, 60), ("soon", 60), ("date", 300)])
def test_status_429_is_retried_after_the_requested_delay(fetch, server, delays, retry_after, expected):
    value = formatdate(time.time() + 300, usegmt=True) if retry_after == "date" else retry_after
    headers = (("Retry-After", value),) if value else ()
    server.queued["/api/v1/games/2/sgf"] = [Response(429, b'{"detail": "Request was throttled."}', headers)]
    with pytest.warns(UserWarning, match="retrying in"):
        assert get_ids(fetch().downloaded) == [3, 2, 1]
    assert max(delays) == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("headers", [(), (("Retry-After", "86400"),)])
def test_persistent_throttling_stops_the_run(fetch, server, tmp_path, headers):
    server.queued["/api/v1/games/2/sgf"] = [Response(429, headers=headers)] * 10
    with pytest.raises(ServerError, match="try again later"):
        fetch()
    assert list_file_names(tmp_path) == ["3.sgf"]
    assert 1 not in server.get_requested_game_ids()


def test_status_502_is_retried_without_reading_its_body(fetch, server):
    server.queued[LIST_PATH] = [Response(502, b"<html>Bad gateway"), Response(520, repeat(b"x" * 4096))]
    assert get_ids(fetch().downloaded) == [3, 2, 1]


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"results": null}', b"[" * 200_000])
def test_invalid_list_is_an_error(fetch, server, body):
    server.queued[LIST_PATH] = [Response(body=body)]
    with pytest.raises(ServerError, match="JSON"):
        fetch()


@pytest.mark.parametrize(
    ("responses", "expected_reason"),
    [
        ([Response(502)] * 5, "status 502"),
        ([Response(404)], "status 404"),
        ([Response(body=b"<html>Log in</html>")], "SGF"),
        ([Response(body=make_record(2)[:-5])], "SGF"),
        ([Response(body=make_record(2), headers=(("Content-Length", "9999"),))], "incomplete"),
        ([Response(body=repeat(b"x" * 65536))], "exceeds the limit"),
        ([Response(302, headers=(("Location", "/api/v1/games/2/sgf"),))] * 6, "redirects"),
    ],
)
def test_failed_download_is_reported_and_retried_by_next_run(
    fetch, server, tmp_path, responses, expected_reason
):
    server.queued["/api/v1/games/2/sgf"] = list(responses)
    (problem,) = fetch().problems
    assert problem.source == "game 2" and expected_reason in problem.reason
    assert list_file_names(tmp_path) == ["1.sgf", "3.sgf"]
    assert get_ids(fetch().downloaded) == [2]


def test_three_consecutive_failures_stop_the_run(fetch, server):
    server.rows = [make_row(game_id) for game_id in range(9, 0, -1)]
    server.records = dict.fromkeys(range(9), b"<html>")
    with pytest.raises(ServerError, match="3 downloads in a row"):
        fetch()
    assert server.get_requested_game_ids() == [9, 8, 7, 6]


def test_redirect_is_followed_within_the_host(fetch, server):
    server.queued["/api/v1/games/3/sgf"] = [
        Response(301, headers=(("Location", f"{server.url}/api/v1/games/33/sgf"),))
    ]
    (path,) = fetch(last=1).downloaded
    assert path.name == "3.sgf" and b"game/33" in path.read_bytes()


def test_redirect_and_next_url_to_another_server_are_not_followed(fetch, server):
    with OgsServer() as other:
        server.queued["/api/v1/games/3/sgf"] = [Response(302, headers=(("Location", other.url),))]
        assert "another host" in fetch().problems[0].reason
        server.queued[LIST_PATH] = [make_json_response({"results": [], "next": other.url + LIST_PATH})]
        with pytest.raises(ServerError, match="another host"):
            fetch()
        assert not other.requests


def test_silent_server_times_out(tmp_path, monkeypatch):
    monkeypatch.setattr(http_client, "SOCKET_TIMEOUT_SECONDS", 0.01)
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(ServerError, match="timed out"):
        ogs.fetch_games("ogs", "Alice", tmp_path, server_url=f"http://127.0.0.1:{listener.getsockname()[1]}")


def test_interrupted_write_leaves_only_complete_files(fetch, tmp_path, monkeypatch):
    fetch(last=1)

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fetch()
    assert list_file_names(tmp_path) == ["3.sgf"]


def test_command_prints_counts_and_next_step(server, tmp_path):
    server.queued["/api/v1/games/3/sgf"] = [Response(403)]
    arguments = "fetch", "ogs", "alice", "-o", tmp_path / "games", "--server-url", server.url
    status, out, err = run_gostyle(*arguments)
    assert (status, err) == (0, "")
    assert all(text in out for text in ("Alice: 2 new games", "1 private", "gostyle analyze"))
    result = json.loads(run_gostyle(*arguments, "--json", "--last", 2).out)
    assert (len(result["downloaded"]), len(result["existing"])) == (1, 1)


def test_command_fails_if_a_download_fails(server, tmp_path):
    server.records[2] = b"<html>"
    status, out, err = run_gostyle("fetch", "ogs", "Alice", "-o", tmp_path, "--server-url", server.url)
    assert status == 1 and "1 download failed" in out and "game 2" in err


def test_command_refuses_invalid_arguments(server, tmp_path):
    options = "-o", tmp_path, "--server-url"
    assert_refused(run_gostyle("fetch", "kgs", "Alice", *options, server.url), "ogs")
    assert_refused(run_gostyle("fetch", "ogs", "nobody", *options, server.url), "'nobody'")
    assert_refused(
        run_gostyle("fetch", "ogs", "Alice", *options, server.url.removeprefix("http://")), "http://"
    )
