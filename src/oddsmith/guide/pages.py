"""Cards and reports as HTML files, which need nothing else to be read or printed."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from oddsmith.guide.layout import with_dice
from oddsmith.model.files import replacing, require_page

# By face, the places of its pips on a grid of three by three.
_PIPS = {"1": "4", "2": "26", "3": "246", "4": "0268", "5": "02468", "6": "023568"}


def rendered(template: str, **values: Any) -> str:
    """Return a template filled in with some values, of which one is the `card`."""
    loader = PackageLoader("oddsmith.guide", "templates")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    pips = {face: [divmod(int(place), 3) for place in places] for face, places in _PIPS.items()}
    pages.globals.update(with_dice=with_dice, pips=pips)
    return pages.get_template(template).render(**values)


def write_page(file: Path, page: Callable[[], str]) -> Path:
    """Write a page in one step, so that a failure leaves any earlier one as it was."""
    require_page(file)  # before minutes of work
    text = page()
    with replacing(file) as part:
        part.write_text(text, encoding="utf-8")
    return file
