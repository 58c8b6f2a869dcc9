"""A study as one HTML file, which needs nothing else to be read or printed."""

import io
from base64 import b64encode
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryFile

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from oddsmith.guide.explanation import Explanation
from oddsmith.guide.race_words import Line
from oddsmith.guide.study import Study
from oddsmith.model.errors import BadInput
from oddsmith.model.files import replacing


def _image(figure: Figure) -> dict[str, str]:
    """Return a figure as an image of its own, in which no text can act on the page."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", dpi=150, metadata={"Date": None})
    axes = figure.axes[0]
    about = f"{axes.get_title('left')}: {axes.get_ylabel()} by {axes.get_xlabel() or 'outcome'}"
    return {
        "source": f"data:image/svg+xml;base64,{b64encode(drawn.getvalue()).decode()}",
        "about": about,
    }


def html(card: Explanation, study: Study | None = None) -> str:
    """Return the report, or with no study just the card."""
    pages = Environment(
        loader=PackageLoader("oddsmith.guide", "."), autoescape=True, undefined=StrictUndefined
    )
    lines = card.written.lines
    by_dice = [line for line in lines if isinstance(line, Line)]
    dice = max((len(line.amounts) for line in by_dice), default=0)
    return pages.get_template("report.html").render(
        name=card.rules.name,
        card=card,
        dice=dice,
        card_sections=[
            (name, list(found)) for name, found in groupby(by_dice, lambda line: line.section)
        ]
        * (dice > 1),
        sections=[
            (title, [(type(part).__name__, part) for part in parts])
            for title, parts in (study.sections() if study else ())
        ],
        images={name: _image(figure) for name, figure in (study.plots() if study else {}).items()},
    )


def write_report(file: Path, study: Callable[[], Study]) -> Path:
    """Write the report in one step, so that a failure leaves any earlier one as it was."""
    if file.suffix.lower() not in (".html", ".htm") or file.is_dir():
        raise BadInput(
            f"The report is an HTML file. Give a name such as {file.stem or 'report'}.html."
        )
    try:
        TemporaryFile(dir=file.resolve().parent).close()  # before minutes of work
    except OSError as error:
        raise BadInput(f"{file} cannot be written: {error.strerror}.") from None
    studied = study()
    text = html(studied.card, studied)
    with replacing(file) as part:
        part.write_text(text, encoding="utf-8")
    return file
