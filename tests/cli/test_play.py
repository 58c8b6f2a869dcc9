import json
import re
import subprocess
import sys


def run(line, *typed):
    command = [sys.executable, "-m", "oddsmith", *line.split()]
    return subprocess.run(
        command, input="".join(f"{each}\n" for each in typed), capture_output=True, text=True
    )


def test_a_game_with_real_dice_is_stopped_played_on_and_reviewed(tmp_path):
    file = tmp_path / "game.json"
    first = run(
        f"play marbles North South target=2000 --record {file}",
        "1 1 1 7 2 3",
        "111123",
        "keep 1 1 1 1, bank",
        "2",
        "undo",
    )
    assert "cannot roll a 7" in first.stdout
    assert "North kept 1 1 1 1 and banked 1,000." in first.stdout
    assert "best" in first.stdout
    second = run(
        f"play {file}", "add East 700", "score South 1,500", "drop east", "banked 600 3", "bust"
    )
    assert "South won." in second.stdout
    south = json.loads(run(f"review {file} --json").stdout)["players"][1]
    assert (south["name"], south["result"]) == ("South", 1)


def test_a_class_is_played_with_real_throws():
    done = run("play cash-king moves=2 --dice real", "roll", "21", "17", "take")
    assert "'21' cannot come up" in done.stdout
    assert "You ended with 17." in done.stdout


def test_simulated_dice_follow_the_seed_and_hints_wait_to_be_asked_for():
    games = [
        run("play pig target=15 --seed 3", *["", "1"] * 60).stdout.partition("Saved")[0]
        for _ in range(2)
    ]
    assert games[0] == games[1]
    assert "won." in games[0]
    assert "costs" not in games[0]


def test_the_last_step_of_a_game_can_be_undone():
    done = run("play pig North South target=20", "banked 25", "undo", "bust", "banked 21")
    assert "Taken back: North banked 25." in done.stdout
    assert "South won." in done.stdout


def test_a_record_is_never_written_over(tmp_path):
    (tmp_path / "game.json").write_text("mine")
    assert run(f"play pig --record {tmp_path / 'game.json'}").returncode == 2
    assert (tmp_path / "game.json").read_text() == "mine"


def test_steps_as_people_type_them():
    done = run(
        "play Mississippi Marbles North South target=2000 score=800, 900",
        "roll 1-5-2-3-3-4",
        "keep 15 roll",
        "add East 1.000",
        "banked 1 000",
    )
    assert "North kept 1 5 and rolled on." in done.stdout
    assert "For thousands write 1000" in done.stdout
    assert "000 looks like the end of a number" in done.stdout
    assert "The table is now" not in done.stdout


def test_a_doubtful_turn_waits_for_a_yes():
    done = run("play pig North South target=20", "banked 1", "no", "yes", "banked 1", "yes")
    before, _, after = done.stdout.rpartition("Record it anyway?")
    assert "Nothing was recorded." in before
    assert "banked 1." not in before
    assert "North banked 1." in after


def test_a_player_is_told_why_they_cannot_bank():
    done = run("play greed North South target=1000 roll_after=AAA", "44423")
    assert "Banking is not offered: a keep with three of a kind must be" in done.stdout


FACE_DOWN = """
from oddsmith import Each, Game, d, field, move

class FaceDown(Game):
    players = 2
    card: Each[int] = field(secret=True)

    def start(self):
        self.card[0] = 700 + self.throw(d(3))

    @move(card=lambda g: [g.card[0]], when=lambda g: g.seat == 0)
    def lay(self, card):
        self.end_turn()

    @move(card=[1, 2, 3], when=lambda g: g.seat == 1)
    def guess(self, card):
        self.win() if 700 + card == self.card[1] else self.lose()
"""


def test_secrets_are_kept_until_the_game_is_over(tmp_path):
    game, record = tmp_path / "game.py", tmp_path / "game.json"
    game.write_text(FACE_DOWN)
    before = run(f"play {game} optimal North --record {record}", "hint").stdout
    assert "optimal chose in secret" in before
    assert "70" not in before.replace(str(tmp_path), "")
    assert "give away" in run(f"review {record} --game {game}").stderr
    assert "The secrets were" in run(f"play {record} --game {game}", "guess 1").stdout
    assert re.search("optimal chose (bet|check)", run("play kuhn-poker optimal North").stdout)
