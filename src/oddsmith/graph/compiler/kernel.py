"""Compiling a game's generated source into a kernel, or loading that from the cache."""

from collections.abc import Callable, Mapping
from typing import Any

from oddsmith.graph.compiler import checked, memory, store
from oddsmith.graph.compiler.program import Translation, loaded
from oddsmith.kernels.compiling import compiled, defined, helper
from oddsmith.model.progress import Progress


def kernel_of(
    translation: Translation,
    outermost: Callable[[dict[str, Any]], Any],
    example: tuple[Any, ...],
    progress: Progress,
    more: Mapping[str, Any] = {},
    mark: Callable[[Any], Any] = helper,
) -> Callable[..., Any]:
    """Return the kernel of a translation.

    `outermost` picks the function that Python calls from the names that the source defines. The
    source may use the names in `more`, and `mark` declares each of its functions as a helper.
    """
    if not translation.is_loaded:
        given = checked.OPERATIONS | vars(store) | vars(memory) | dict(more)
        names = defined(translation.source, given)
        for name in translation.unit.functions:
            mark(names[name])
        loaded[translation.source] = compiled(
            outermost(names), example, translation.digest, progress
        )
    return loaded[translation.source]
