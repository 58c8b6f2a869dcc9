"""Whether samples bear out the figures that were computed."""

from collections.abc import Sequence
from typing import NamedTuple

from oddsmith.arena.estimates import Estimate


class Check(NamedTuple):
    """A computed figure, and a sample whose mean should be near it."""

    computed: float
    sampled: Estimate

    @property
    def is_inside(self) -> bool:
        """Whether the figure lies in the sample's 95% interval."""
        return self.sampled.covers(self.computed)

    @property
    def agrees(self) -> bool | None:
        """Whether chance could explain the gap, or None if the sample is too small to tell."""
        if self.sampled.agrees_with(self.computed):
            return True
        # If every sample came out the same, a rare outcome may be missing.
        return False if self.sampled.is_chance or self.sampled.variance else None

    @property
    def remark(self) -> str:
        """What stands beside it in a table."""
        if self.is_inside:
            return ""
        return "differs" if self.agrees is False else "outside"


def all_agree(checks: Sequence[Check]) -> bool | None:
    """Return whether chance could explain every gap, or None if a sample is too small to tell."""
    found = {check.agrees for check in checks}
    if False in found:
        return False
    return None if None in found else True


def agreement(agrees: bool | None) -> str:
    """Return the verdict that goes beside 99.99% intervals."""
    if agrees is None:
        return "Every game came out the same, so it takes more to check the computed figure."
    if agrees:
        return "The simulated and the computed figures agree."
    return "The simulated and the computed figures do NOT agree, beyond what chance explains."


def verdict(checks: Sequence[Check]) -> str:
    """Return the verdict that goes beside 95% intervals. It never contradicts them."""
    agrees = all_agree(checks)
    outside = sum(not check.is_inside for check in checks)
    if not (agrees and outside):
        return agreement(agrees)
    if len(checks) == 1:
        which = "The computed figure lies outside its 95% interval"
    elif outside == 1:
        which = f"1 of the {len(checks)} computed figures lies outside its 95% interval"
    else:
        which = f"{outside} of the {len(checks)} computed figures lie outside their 95% intervals"
    return (
        f"{which}. About one in 20 does so by chance, and no gap here is wide enough to show a "
        "fault. A simulation with another seed would tell."
    )
