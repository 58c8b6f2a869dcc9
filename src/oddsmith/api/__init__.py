"""The public names. Those that are imported but not in `__all__` serve the command line."""

from oddsmith.api.asking import ask, tune
from oddsmith.api.asking import ask_split as ask_split
from oddsmith.api.asking import tune_split as tune_split
from oddsmith.api.explaining import explain, plots, report
from oddsmith.api.explaining import explain_rules as explain_rules
from oddsmith.api.explaining import report_rules as report_rules
from oddsmith.api.explaining import rules_of as rules_of
from oddsmith.api.learning import learn
from oddsmith.api.learning import learn_rules as learn_rules
from oddsmith.api.loading import game_names, load
from oddsmith.api.loading import rules_for as rules_for
from oddsmith.api.loading import split as split
from oddsmith.api.measuring import evaluate, sample, simulate, sweep, tournament
from oddsmith.api.measuring import evaluate_split as evaluate_split
from oddsmith.api.measuring import lineup as lineup
from oddsmith.api.measuring import sample_split as sample_split
from oddsmith.api.measuring import simulate_lineup as simulate_lineup
from oddsmith.api.measuring import sweep_split as sweep_split
from oddsmith.api.measuring import tournament_split as tournament_split
from oddsmith.api.playing import review
from oddsmith.api.solving import odds, solve
from oddsmith.api.solving import odds_split as odds_split
from oddsmith.api.solving import solve_split as solve_split
from oddsmith.api.solving import solve_words as solve_words
from oddsmith.arena.evaluation import Evaluation
from oddsmith.arena.limit import Limit
from oddsmith.arena.sample import Sample
from oddsmith.arena.simulation import Interrupted, Simulation
from oddsmith.arena.statistic import Statistic
from oddsmith.arena.sweep import Sweep
from oddsmith.arena.tournament import Tournament
from oddsmith.arena.tuning import Tuning
from oddsmith.graph.formula.formula import Formula
from oddsmith.guide.explanation import Explanation
from oddsmith.model.advice import Advice, RankedMove
from oddsmith.model.declarations import Each, Pool, field, move, pool_field, rule, step
from oddsmith.model.dice import Die, d, subsets
from oddsmith.model.errors import BadInput, NoAnswer, OddsmithError, TooLarge
from oddsmith.model.game import Game
from oddsmith.model.rules import Rules, Strategy
from oddsmith.model.solution import Solution
from oddsmith.model.table import Table
from oddsmith.model.turn import Turn
from oddsmith.race.race import Race
from oddsmith.race.solve.odds import Odds
from oddsmith.table.review import Review
from oddsmith.training.learning import Learning

__all__ = [
    "Advice",
    "BadInput",
    "Die",
    "Each",
    "Evaluation",
    "Explanation",
    "Formula",
    "Game",
    "Interrupted",
    "Learning",
    "Limit",
    "NoAnswer",
    "Odds",
    "OddsmithError",
    "Pool",
    "Race",
    "RankedMove",
    "Review",
    "Rules",
    "Sample",
    "Simulation",
    "Solution",
    "Statistic",
    "Strategy",
    "Sweep",
    "Table",
    "TooLarge",
    "Tournament",
    "Tuning",
    "Turn",
    "ask",
    "d",
    "evaluate",
    "explain",
    "field",
    "game_names",
    "learn",
    "load",
    "move",
    "odds",
    "plots",
    "pool_field",
    "report",
    "review",
    "rule",
    "sample",
    "simulate",
    "solve",
    "step",
    "subsets",
    "sweep",
    "tournament",
    "tune",
]
