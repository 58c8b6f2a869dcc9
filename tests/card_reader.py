"""A player who has only a printed card and the rules, and shares no code with cards."""

import re
from math import inf

WORDS = {"always": -inf, "bank": -inf, "never": inf, "roll": inf, "-": inf}
AMOUNT = r"(\d+(?:,\d{3})*)"


def number(text):
    return WORDS.get(text) or int(text.replace(",", ""))


def is_in(band, value):
    """Return whether a value is in a band such as `under 20`, `3-5` or `1,000+`."""
    first, *rest = map(number, re.findall(AMOUNT, band))
    if band.startswith("under"):
        return value < first
    if band.endswith("+"):
        return value >= first
    return first <= value <= (rest or [first])[0]


class Grid:
    """What follows a sentence's start: one amount, or the indented lines of a grid."""

    def __init__(self, text, start):
        found = re.search(start + r"(?::\n((?:  .*\n)+)| ([\d,]+)\.)", text)
        self.is_there, self.across, self.heads, self.rows = bool(found), "", [""], []
        if not found:
            return
        body = re.sub(r":\n +", "  ", found[1] or f"  {found[2]}")
        lines = [re.split(r"  +", line.strip()) for line in body.splitlines()]
        if lines[0][0].startswith(("Dice", "Their score", "Rounds left", "Heat")):
            self.across, *self.heads = lines.pop(0)
        self.rows = [(" ".join(r[: -len(self.heads)]), r[-len(self.heads) :]) for r in lines]

    def amount(self, holds, values):
        """Return the amount in the one row that holds, and the one column."""
        rows = [
            cells for label, cells in self.rows if label not in ("", "Otherwise") and holds(label)
        ]
        (row,) = rows or [cells for label, cells in self.rows if label in ("", "Otherwise")]
        if not self.across:
            return number(row[0])
        value = values[self.across]
        if value == "hot":
            return number(row[-1])
        value, mark = value if isinstance(value, tuple) else (value, "")
        columns = [(head.partition(" ("), cell) for head, cell in zip(self.heads, row, strict=True)]
        (cell,) = (
            cell
            for (band, marked, _), cell in columns
            if band != "hot" and bool(marked) == bool(mark) and is_in(band, value)
        )
        return number(cell)


class Reader:
    """Plays a race of dice by what `explain` prints."""

    def __init__(self, race, printed):
        # A sentence that was too long for its line goes on at the start of the next.
        self.race, self.text = (
            race,
            re.sub(r"(?m)^(\S.*)\n(?=\S)", r"\1 ", printed.split("For example")[0]),
        )
        self.is_won_at_target = (
            re.search("reach the target, or|Never bank short|[.\n] ?Always bank", self.text)
            and not race.rounds
        )
        self.streak = race.terms.streak if hasattr(race, "terms") else 1
        self.keep = Grid(self.text, r"Roll worth under this[^?]*\? Keep [^:]*")
        self.bank = Grid(self.text, "if the pot reaches")
        self.out = Grid(self.text, "Bank if you'd lead by")
        self.take = Grid(self.text, "Piggyback on at least")

    def holds(self, label, at):
        """Return whether the label of a row is true of a position."""
        if ", or " in label:
            return any(self.holds(part, at) for part in label.split(", or "))
        if " and " in label:
            return all(self.holds(part, at) for part in label.split(" and "))
        mine, theirs, label = at.score[0], max(at.score[1:] or at.score), label.lower()
        label = label.replace("began ahead", "lead").replace("began behind", "trail")
        plain = {
            "you lead": mine > theirs,
            "you trail": mine < theirs,
            "you are on the board": mine > 0,
            "you are not on the board": mine <= 0,
            "last turn": self.is_last(at),
            "the game's last turn": self.is_last(at),
            "the last round": at.round + 1 == self.race.rounds,
            "a bust would bring the penalty": at.busts[0] + 1 == self.streak,
            "a bust would not bring the penalty": at.busts[0] + 1 < self.streak,
        }
        if label in plain:
            return plain[label]
        if label.endswith(" rounds left"):
            return is_in(label.removesuffix(" rounds left"), self.race.rounds - at.round)
        if label.startswith("nobody has "):
            return max(at.score) < number(label.split()[-1])
        start, band = re.fullmatch(r"(\D*?) ((?:under )?\d.*)", label).groups()
        if start in ("you lead by", "you trail by") and not plain[start.removesuffix(" by")]:
            return False
        values = {"you have": mine, "they have": theirs, "anyone has": max(at.score)}
        values["the highest score is"] = max(at.score)
        return is_in(band, (values | {"earlier pot": at.pot}).get(start, abs(mine - theirs)))

    def is_last(self, at):
        if self.race.rounds:
            return len(at.score) > 1 and at.turn + 1 == self.race.rounds * len(at.score)
        return max(at.score) >= self.race.target

    def look_up(self, grid, at, left):
        values = {
            "Dice left to roll": left,
            "Dice just rolled": len(at.roll),
            "Their score is": max(at.score[1:], default=0),
            "Rounds left": self.race.rounds - at.round,
        }
        return grid.amount(lambda label: self.holds(label, at), values)

    def move(self, at):
        """Return what to do, and the faces to keep."""
        moves = self.race.moves(at)
        if at.passed:
            takes = self.take.is_there and at.passed >= self.look_up(self.take, at, at.left)
            return "piggyback" if takes or "Always piggyback" in self.text else "fresh", ()
        banks = [move.keep for move in moves if move.action == "bank"]
        points = {move.keep: move.points for move in moves}
        by_points = sorted(points, key=lambda keep: (-points[keep], len(keep) % len(at.roll)))
        most, is_over = by_points[0], self.is_last(at) and "you ahead" in self.text
        for keep in by_points:
            if keep in banks and self.settles(at, at.score[0] + at.pot + points[keep], is_over):
                return "bank", keep

        kept = banked = counted = most
        left = len(at.roll) - len(most) or self.race.dice
        singles = [keep for keep in by_points if len(keep) == 1]
        little = self.look_up(self.keep, at, 0) if self.keep.is_there and singles else inf
        if points[most] < little < inf:
            kept, counted, left = singles[0], singles[0], len(at.roll) - len(singles[0])
        if "Drop the cheapest" in self.text and len(kept) == len(at.roll):
            others = [keep for keep in by_points if len(keep) == len(at.roll) - 1 and keep]
            banked, counted, left = *(others or [None])[:1] * 2, "hot"
        if left != "hot" and self.race.kept(at, next(m for m in moves if m.keep == kept)).sets:
            left = left, "(set)"
        if is_over or counted not in banks or not self.banks(at, at.pot + points[counted], left):
            return "roll", kept
        return "bank", banked if banked in banks else counted

    def settles(self, at, score, is_over):
        if is_over:
            return score > max(at.score[1:])
        in_last_seat = "seated last" in self.text and at.seat + 1 == len(at.score)
        return (self.is_won_at_target or in_last_seat) and score >= self.race.target

    def banks(self, at, pot, left):
        score, race = at.score[0] + pot, self.race
        if "Last round?" in self.text:
            is_closing = at.round + 1 == race.rounds
        else:
            is_closing = "Reaching the target" in self.text and max(score, *at.score) >= race.target
        if is_closing and self.out.is_there:
            return score - max(at.score[1:]) >= self.look_up(self.out, at, left)
        if is_closing:
            return bool(
                re.search(r"(Reaching the target|who has|Last round)\? Always bank", self.text)
            )
        if not self.bank.is_there:
            return bool(
                re.search(r"(Short of the target\? |last round\? |[.\n] ?)Always bank", self.text)
            )
        return pot >= self.look_up(self.bank, at, left)


def positions(race, chooser, count):
    """Yield positions with a choice, from turns that start at any scores and move at random."""
    unit = race.unit
    top = 30 * unit if race.rounds else -(-race.target // unit) * unit
    while count > 0:
        scores = [
            chooser.choice([0, *[chooser.randrange(0, top, unit)] * 5]) for _ in range(race.players)
        ]
        if race.terms.final_round and race.players > 1 and chooser.random() < 0.15:
            scores[-1] = top + chooser.randrange(4) * unit
        fields = {"score": scores, "busts": [chooser.randrange(race.terms.streak) for _ in scores]}
        if race.has_seats:
            fields["seat"] = (
                race.players if max(scores) >= top else chooser.randint(1, race.players)
            )
        if race.rounds:
            fields["round"] = chooser.randint(1, race.rounds)
        at = race.position(fields)
        if race.piggyback != "off" and scores[-1] and chooser.random() < 0.5:
            passed = min(chooser.randint(1, 25) * unit, scores[-1])
            at = at._replace(passed=passed, hand=at.hand[: chooser.randint(1, race.dice)])
        while count > 0:
            if not at.passed:
                faces = range(1, race.sides + 1)
                at = at._replace(roll=tuple(sorted(chooser.choices(faces, k=at.left))))
            moves = race.moves(at)
            if len(moves) > 1:
                count -= 1
                yield at
            onward = [move for move in moves if move.action in ("roll", "piggyback")]
            if not onward:
                break
            at = race.play(at, chooser.choice(onward))
