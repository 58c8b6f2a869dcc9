"""Strategies as functions, for `oddsmith evaluate GAME functions.py:NAME`."""


def chase(g, behind=10):
    """For a race such as `pig`: want more when trailing."""
    is_enough = g.pot >= (25 if g.score[1] - g.score[0] >= behind else 19)
    return "bank" if g.may_bank and (is_enough or g.score[0] + g.pot >= g.target) else "roll"


def take_from(g, least=18):
    """For `cash-king`: take any face that is high enough."""
    return g.take if g.face >= least else g.roll
