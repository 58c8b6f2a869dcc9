"""A study as one page."""

import io
from base64 import b64encode

from matplotlib.figure import Figure

from oddsmith.guide.pages import rendered
from oddsmith.guide.study import Study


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


def report_page(study: Study) -> str:
    """Return a study, with its card on the last page."""
    return rendered(
        "report.html",
        card=study.card,
        sections=[
            (title, [(type(part).__name__, part) for part in parts])
            for title, parts in study.sections()
        ],
        images={name: _image(figure) for name, figure in study.plots().items()},
    )
