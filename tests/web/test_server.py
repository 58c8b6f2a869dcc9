import json
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, build_opener

import pytest
from serving import settings, uploaded

import oddsmith
from oddsmith.web.server import listen

MARBLES = settings("marbles", target=2000)
SLOW = settings("zilch", target=12_000)


def test_advice_is_the_librarys(server):
    game = server.solved(
        server.new_game(MARBLES, [{"name": "A", "score": 800}, {"name": "B", "score": "1,200"}])
    )
    game = server.step(game, {"roll": [1, 5, 2, 3, 3, 4]})
    expected = oddsmith.solve("marbles", target=2000).advise(score=(800, 1200), roll="152334")
    assert [(m["move"], m["value"]) for m in server.advice(game)["moves"]] == [
        m[:2] for m in expected
    ]


def test_a_move_after_which_nobody_can_finish_is_shown(server):
    rules = settings("pig", target=20, finish="exact")
    game = server.step(
        server.solved(server.new_game(rules, [{"name": "A", "score": 17}])), {"roll": 2}
    )
    assert server.advice(game)["moves"][-1]["worth"] == "never"
    assert server.step(game, {"move": "bank"})["players"][0]["score"] == 19


def test_a_step_sent_many_times_at_once_is_made_once(server):
    game = server.new_game(MARBLES)
    asked = (
        f"api/games/{game['id']}/steps",
        {"revision": game["revision"], "step": {"bank": 700, "left": 2}},
    )
    with ThreadPoolExecutor(8) as pool:
        statuses = sorted(
            status for status, _ in pool.map(lambda _: server.request(*asked), range(8))
        )
    assert statuses == [200] + [409] * 7
    assert server.log(game) == ["North banked 700, and is on the board."]


def test_a_step_from_before_an_undo_is_not_made_after_it(server):
    game = server.new_game(MARBLES)
    server.step(server.step(game, {"lose": "turn"}), "undo")
    late = {"revision": game["revision"], "step": {"lose": "turn"}}
    assert server.request(f"api/games/{game['id']}/steps", late)[0] == 409


def test_asking_twice_starts_one_game(server):
    game = server.step(server.new_game(MARBLES), {"lose": "turn"})
    assert server.new_game(MARBLES, id=game["id"])["steps"] == 1


def test_a_killed_server_loses_nothing_and_knows_a_step_that_comes_again(own_server):
    server = own_server()
    game = server.new_game(MARBLES)
    asked = {"revision": game["revision"], "step": {"roll": [1, 1, 1, 5, 2, 3]}, "receipt": "r"}
    server.ask(f"games/{game['id']}/steps", asked)
    server.kill()
    server.start()
    again = server.ask(f"games/{game['id']}")
    assert [die["value"] for die in again["turn"]["dice"]] == [1, 1, 1, 2, 3, 5]
    assert server.ask("home")["latest"]["id"] == game["id"]
    assert server.ask(f"games/{game['id']}/steps", asked)["revision"] == again["revision"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", -15), ("SIGKILL", -9)])
def test_a_stopped_server_leaves_no_temporary_files(
    own_server, tmp_path_factory, monkeypatch, name, status
):
    temporary = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(temporary))
    server = own_server()
    server.ask("pages", {"kind": "report", "rules": SLOW})
    assert server.stop(getattr(signal, name)) == status
    assert not list(temporary.iterdir())


def test_files_have_their_types_whatever_the_system_says(own_server):
    types = {
        "index.html": "text/html",
        "app.js": "text/javascript",
        "styles/base.css": "text/css",
        "icon.svg": "image/svg+xml",
    }
    registry = """
import mimetypes
for suffix in ".html", ".js", ".css", ".svg":
    mimetypes.add_type("text/plain", suffix)
"""
    server = own_server(stand_ins=registry)
    for file, wanted in types.items():
        with build_opener(ProxyHandler({})).open(server.url + file, timeout=60) as response:
            assert response.headers.get_content_type() == wanted


def test_connections_send_small_replies_at_once():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname(), 60):
        connection, _ = listener.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_solves_are_limited_outrank_cards_and_can_be_stopped_while_scores_are_kept(own_server):
    server = own_server(stand_ins="from oddsmith.web import jobs\njobs._UNWANTED = 600")
    for kind in ("card", "card:pocket", "report"):
        assert server.ask("pages", {"kind": kind, "rules": SLOW})["id"]
    games = [server.new_game(SLOW | {"target": 12_000 + 50 * n}) for n in range(4)]
    assert [bool(game["jobs"][0]["id"]) for game in games] == [True, True, True, False]
    for game in games[:3]:
        server.ask(f"jobs/{game['jobs'][0]['id']}/cancel", {})
    game = server.step(games[0], {"bank": 500})
    assert game["jobs"][0]["state"] == "cancelled"
    assert game["players"][0]["score"] == 500
    assert server.ask(f"games/{games[3]['id']}")["jobs"][0]["id"]


def test_what_a_person_opens_is_never_refused_in_json(server):
    for path, headers in (("pages/gone", {}), ("", {"host": "elsewhere.example"})):
        status, answer = server.request(path, **headers)
        assert status in (403, 404)
        assert answer.endswith(b".")


def test_rules_too_large_to_solve_still_keep_score(server):
    game = server.solved(server.new_game(MARBLES | {"target": 10**7}))
    assert "memory" in game["jobs"][0]["problem"]
    assert server.step(game, {"bank": 900, "left": 1})["players"][0]["score"] == 900


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://elsewhere.example"},
        {"origin": "null"},
        {"host": "elsewhere.example"},
        {"content_type": "text/plain"},
    ],
)
def test_other_sites_cannot_drive_it(server, headers):
    game = server.new_game(MARBLES)
    asked = {"revision": game["revision"], "step": {"lose": "turn"}}
    assert server.request(f"api/games/{game['id']}/steps", asked, **headers)[0] == 403
    assert not server.log(game)


def test_on_the_local_network_nothing_is_served_without_the_secret(own_server):
    stand_ins = """
from oddsmith.web import lan
from oddsmith.web import server
server._EVERY_ADDRESS = "127.0.0.1"
lan.addresses = lambda: [lan.Address("192.0.2.7", "wlan0", False)]
"""
    server = own_server("--lan", stand_ins=stand_ins)
    game = server.new_game(MARBLES)
    assert len(server.prefix) > 20
    assert "█" in server.printed
    assert server.request("")[0] == 200
    for path in (
        "/",
        "/app.js",
        "/api/home",
        f"/api/games/{game['id']}",
        f"{server.prefix[:-2]}/api/home",
    ):
        assert server.request(path)[0] == 403


@pytest.mark.parametrize("base", ["{}/mine.toml", "{}/mine.py", "../builtin/pig.toml", "cornhole"])
def test_extends_names_only_built_in_races(server, tmp_path, base):
    (tmp_path / "mine.toml").write_text('extends = "pig"')
    file = f"extends = {json.dumps(base.format(tmp_path))}".encode()
    status, answer = server.request("api/open-rules", uploaded(file))
    assert (status, "built-in race" in answer["problem"]) == (400, True)


def test_an_uploaded_file_may_have_a_mark_and_other_line_ends(server):
    file = '\ufeffextends = "Pig"\r\ntarget = 50\r\n'.encode()
    assert server.ask("open-rules", uploaded(file))["answers"]["target"] == "50"


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ({"id": "../../elsewhere"}, 404, "no such game"),
        (
            {"players": [{"name": "A"}, {"name": "B", "strategy": "mine.py:play"}]},
            400,
            "A machine plays",
        ),
        ({"players": [{"name": "A"}, {"name": "a"}]}, 400, "Two players"),
        ({"players": [{"name": "x" * 41}]}, 400, "1 to 40"),
        ({"players": [{"name": str(n)} for n in range(9)]}, 400, "at most 8"),
        ({"rules": "cornhole"}, 404, "no such rules"),
        ({"rules": "house:../games/x"}, 404, "no longer here"),
        ({"target": "1,000,000,000"}, 400, "hundreds of turns"),
        ({"rules": MARBLES | {"dice": 12}}, 413, "too many ways"),
        ({"padding": "x" * 70_000}, 413, "at most 64,000 bytes"),
    ],
)
def test_bad_games_are_refused(server, change, status, message):
    asked = {"id": "refused-game", "rules": MARBLES, "players": [{"name": "A"}]} | change
    found, answer = server.request("api/games", asked)
    assert (found, message in answer["problem"]) == (status, True), answer
    assert server.request("api/games/refused-game")[0] == 404


def test_a_record_of_a_class_is_not_run(server):
    record = {
        "format": "oddsmith game record",
        "version": 1,
        "rules": {},
        "players": [],
        "steps": [],
    }
    (server.folder / "games").mkdir(exist_ok=True)
    game = {"kind": "file", "path": "mine.py", "name": "Mine"}
    (server.folder / "games" / "a-class-game.json").write_text(json.dumps(record | {"game": game}))
    assert "does not have this game" in server.request("api/games/a-class-game")[1]["problem"]
