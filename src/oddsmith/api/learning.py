"""The verb that learns."""

from oddsmith.api.explaining import rules_of
from oddsmith.api.loading import GameLike
from oddsmith.api.measuring import players_of
from oddsmith.arena.simulation import Interrupted
from oddsmith.kernels.randomness import MOST_SEED
from oddsmith.model import typed
from oddsmith.model.errors import BadInput
from oddsmith.model.progress import Progress, silent
from oddsmith.model.rules import Options, Rules
from oddsmith.race.race import Race
from oddsmith.training.learning import ROUNDS, Learning

_MOST_ROUNDS = 10_000


def learn(
    game: GameLike,
    /,
    against: object = None,
    *,
    rounds: int | None = None,
    seed: int | None = None,
    progress: Progress = silent,
    **words: object,
) -> Learning:
    """Improve a crowd's approximate strategy, and cache it as `learned`. `words` change rules.

    It goes on from what is already learned, up to so many `rounds`, unless `seed` is a new one.
    """
    return learn_rules(rules_of(game, words), against, rounds, seed, progress)


def learn_rules(
    race: Rules, against: object, rounds: object, seed: object, progress: Progress
) -> Learning:
    """Do as `learn` does, with what `rules_of` gives."""
    if not isinstance(race, Race):
        raise BadInput(f"learn is for races, and {race.name} is not one. Use solve.")
    race.require_dice("learn")
    if race.players < 3:
        raise BadInput(
            "learn is for three or more players, as in players=4. With fewer, use the strategy "
            "optimal, or best-reply to exploit an opponent."
        )
    asked = ROUNDS if rounds is None else typed.number("rounds", rounds, 1, _MOST_ROUNDS)
    seeded = None if seed is None else typed.number("seed", seed, 0, MOST_SEED)
    options = Options(progress=progress)
    other = None if against is None else players_of(race, [against], options)[0]
    from oddsmith.race.play.context import MatchContext  # these import Numba
    from oddsmith.training.learner import Learner

    learner = Learner(MatchContext(race, options), other, seeded)
    try:
        while learner.rounds < asked:
            progress(f"Learning, round {learner.rounds + 1} of {asked}", learner.rounds / asked)
            learner.play_round()
    except KeyboardInterrupt:
        if not learner.rounds:
            raise
        raise Interrupted(learner.result(asked)) from None
    learner.publish()
    return learner.result(asked)
