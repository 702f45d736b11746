"""An HTTP server on loopback that implements the OGS endpoints used by `fetch_games`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit


class Response(NamedTuple):
    status: int = 200
    body: bytes | Iterable[bytes] = b""
    """An iterable is streamed without Content-Length."""
    headers: tuple[tuple[str, str], ...] = ()


def make_json_response(value, status=200):
    return Response(status, json.dumps(value).encode())


def make_rating(rating=1500, deviation=60, **fields):
    ratings = {"version": 5, "overall": {"rating": rating, "deviation": deviation, "volatility": 0.06}}
    return {"ranking": 24.3, "professional": False, "ui_class": "", "ratings": ratings} | fields


def make_row(game_id, **fields):
    return {
        "id": game_id,
        "players": {"black": {"id": 7, "username": "Alice"}, "white": {"id": 8, "username": "bob"}},
        "historical_ratings": {"black": make_rating(), "white": make_rating(1919)},
        "width": 19,
        "height": 19,
        "annulled": False,
        "rengo": False,
        "source": "play",
        "komi": "6.50",
        "ended": "2026-03-01T10:00:00.123Z",
    } | fields


def make_record(game_id):
    """Like OGS, open a variation for each move, and give ranks that differ from the list's."""
    return (
        f"(;FF[4]\nCA[UTF-8]\nGM[1]\nDT[2026-03-01]\nPC[OGS: https://online-go.com/game/{game_id}]\n"
        "GN[BR[1d\\] 対局]\nPB[Alice]\nPW[bob]\nBR[20k]\nWR[21k]\nRE[B+R]\nSZ[19]\nKM[6.5]\n"
        ";B[pd]\nC[bob: hi :) (;\n]\n(;W[dp]\n(;B[pp]\n)))"
    ).encode()


class OgsServer(ThreadingHTTPServer):
    """Serves `rows` for every player. `queued[path]` holds responses to send first, one for each request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.usernames = ["Alice", "Alice2", "林 小舟&co"]
        self.rows, self.page_size = [], 3
        self.records = {}
        self.queued = defaultdict(list)
        self.requests, self.user_agents = [], set()

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def get_requested_game_ids(self):
        return [int(game_id) for game_id in re.findall(r"/games/(\d+)/sgf", " ".join(self.requests))]

    def build_response(self, path, query):
        if self.queued[path]:
            return self.queued[path].pop(0)
        if path == "/api/v1/players/":
            prefix = query.get("username__istartswith", "\0").lower()
            players = [
                {"id": player_id, "username": name}
                for player_id, name in enumerate(self.usernames, 7)
                if name == query.get("username") or name.lower().startswith(prefix)
            ]
            return make_json_response({"count": len(players), "next": None, "results": players})
        if re.fullmatch(r"/api/v1/players/\d+/games/", path) and query.get("ordering") == "-ended":
            page = int(query.get("page", 1))
            stop = page * self.page_size
            next_url = f"{self.url}{path}?{urlencode(query | {'page': page + 1})}"
            rows = self.rows[stop - self.page_size : stop]
            if rows or page == 1:
                return make_json_response({"next": next_url if self.rows[stop:] else None, "results": rows})
        if match := re.fullmatch(r"/api/v1/games/(\d+)/sgf", path):
            return Response(body=self.records.get(int(match[1])) or make_record(match[1]))
        return make_json_response({"detail": "Not found."}, 404)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.user_agents.add(self.headers["User-Agent"])
        url = urlsplit(self.path)
        status, body, headers = self.server.build_response(url.path, dict(parse_qsl(url.query)))
        self.send_response(status)
        default_headers = {"Content-Length": str(len(body))} if isinstance(body, bytes) else {}
        for name, value in (default_headers | dict(headers)).items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # the client closes the connection on an oversized body
            self.end_headers()
            self.wfile.writelines([body] if isinstance(body, bytes) else body)

    def log_message(self, *_):
        pass
