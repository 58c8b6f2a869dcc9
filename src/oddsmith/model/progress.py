"""The callback through which slow work reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, float | None], None]
"""Called with what is being done, and the share of it that is finished, if that is known."""


def silent(stage: str, share: float | None) -> None:
    """Report nothing."""
