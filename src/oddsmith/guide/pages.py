"""Cards and reports as HTML files, which need nothing else to be read or printed."""

from collections.abc import Callable
from math import ceil
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from oddsmith.guide.explanation import Explanation
from oddsmith.guide.layout import with_dice
from oddsmith.model.files import replacing, require_page

_WIDTH, _HEIGHT = 266, 400  # points, within the margins of a card of 4 by 6 inches
_POINTS = 11, 10, 9, 8.5, 8, 7.5, 7
_LETTER = 0.55  # of the size of the type: the width of a letter in a wide font
_SHORT_LABEL = 18  # letters; a longer one may take two lines

# By face, the places of its pips on a grid of three by three.
_PIPS = {"1": "4", "2": "26", "3": "246", "4": "0268", "5": "02468", "6": "023568"}


def rendered(template: str, card: Explanation, **values: Any) -> str:
    """Return a page that holds a card."""
    loader = PackageLoader("oddsmith.guide", "templates")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    pips = {face: [divmod(int(place), 3) for place in places] for face, places in _PIPS.items()}
    pages.globals.update(with_dice=with_dice, pips=pips)
    return pages.get_template(template).render(card=card, points=_type_size(card), **values)


def _type_size(card: Explanation) -> float:
    """Return the largest size of type, in points, at which a card should fit on an index card."""
    blocks, written = card.written.blocks, card.written
    example = " ".join(written.example)
    texts = [card.title, written.note, example, card.worth, *(block.text for block in blocks)]
    rows = sum(1.3 * (len(block.rows) + bool(block.heads)) for block in blocks)
    rows += sum(len(label) > _SHORT_LABEL for block in blocks for label, _ in block.rows)

    def height(points: float) -> float:
        in_a_line = _WIDTH / (_LETTER * points)
        return 1.2 * points * (rows + sum(ceil(len(text) / in_a_line) + 0.5 for text in texts))

    return next((points for points in _POINTS if height(points) <= _HEIGHT), _POINTS[-1])


def card_page(card: Explanation) -> str:
    """Return a page with only a card."""
    return rendered("card_page.html", card)


def write_page(file: Path, page: Callable[[], str]) -> Path:
    """Write a page in one step, so that a failure leaves any earlier one as it was."""
    require_page(file)  # before minutes of work
    text = page()
    with replacing(file) as part:
        part.write_text(text, encoding="utf-8")
    return file
