"""The files of the app: the page, Python, and each game's values.

All but three files are named after their contents, and refer to each other only by those names. So
a browser cannot mix the files of two exports, and an update downloads only what has changed.
"""

import gzip
import hashlib
import io
import json
import posixpath
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from oddsmith import web
from oddsmith.api import explain_rules
from oddsmith.guide.layout import budget_of
from oddsmith.model.errors import BadInput, quoted
from oddsmith.model.rules import Options, Rules
from oddsmith.model.text import json_text
from oddsmith.phone import runtime, values
from oddsmith.phone.app import Exported, PhoneWork
from oddsmith.phone.folder import FILES, Files
from oddsmith.race.race import Race, TurnRace
from oddsmith.web import catalogue
from oddsmith.web.handlers import Handlers
from oddsmith.web.work import CARDS

_PAGE = Path(web.__file__).with_name("static")
_ADDITIONS = Path(__file__).with_name("static")  # its transport.js replaces the page's own
_SERVICE_WORKER = "workers/service.js"
_VALUES = f"{FILES}/values"
_IMPORT = re.compile(r'from "(\.[^"]+)";$', re.MULTILINE)
_ICON_SIZES = 192, 512
_GREEN = 23, 104, 74


def checked(rules: Rules) -> Rules:
    """Return a game as the page will open it, or refuse one that the page does not have."""
    record = catalogue.as_record(rules)
    if isinstance(rules, TurnRace) or not catalogue.is_offered(record["game"]):
        raise BadInput(
            f"The app cannot play {rules.name}. It takes races of dice, yahtzee and yatzy."
        )
    return catalogue.of_record(**record)


def site_files(games: Sequence[Rules], name: str, python: Files, options: Options) -> Files:
    """Return the app's files by their paths. `python` is from `runtime.runtime_files`."""
    names = [rules.name.casefold() for rules in games]
    for rules in games:
        if names.count(rules.name.casefold()) > 1:
            raise BadInput(f"Two games are called {quoted(rules.name)}. Give each file a `name`.")

    files: Files = {}
    exported = [_exported(rules, files, options) for rules in games]
    options.progress("Packing Python", None)
    python = runtime.with_bytecode(
        python | {"oddsmith.zip": runtime.zipped(runtime.python_files())}
    )
    own_code = {"oddsmith.bin": _bundle(python.pop("oddsmith.zip"))}
    python["numpy.bin"] = _bundle(python.pop("numpy.zip"))
    places = {"runtime": _add(files, "runtime", python), "code": _add(files, "code", own_code)}

    page = _page_files()
    service_worker = page.pop(_SERVICE_WORKER)
    described = {
        "name": name,
        **places,
        "values": _VALUES,
        "games": exported,
        "answers": _first_answers(exported),
    }
    page["site.js"] = f"export default {json_text(described)};\n".encode()
    page |= {f"icon-{size}.png": _icon(size) for size in _ICON_SIZES}
    template = page.pop("index.html").decode()
    folder = _add(files, "page", page)

    # The service worker has its own copy of the index, since a later export replaces the file.
    index = _index(template, folder, name, page)
    integrity = {path: _integrity(path, data) for path, data in files.items()}
    listing = json.dumps({"index": index, "page": folder, "integrity": integrity})
    return files | {
        "app.webmanifest": _web_manifest(name, folder),
        "service.js": f"const SITE = {listing};\n\n".encode() + service_worker,
        "index.html": index.encode(),
    }


def _integrity(path: str, data: bytes) -> str:
    """Return what a browser checks a download against. HTML has none, as some hosts add to it."""
    digest = b64encode(hashlib.sha256(data).digest()).decode()
    return "" if path.endswith(".html") else f"sha256-{digest}"


def _bundle(zipped: bytes) -> bytes:
    """Return a zip's files as one stream: a line of JSON with their sizes, and then their bytes."""
    with ZipFile(io.BytesIO(zipped)) as archive:
        files = {path: archive.read(path) for path in archive.namelist()}
    sizes = json.dumps({path: len(data) for path, data in files.items()})
    return gzip.compress(b"".join([f"{sizes}\n".encode(), *files.values()]), 6, mtime=0)


def _digest(files: Mapping[str, bytes]) -> str:
    digests = [(name, hashlib.sha256(data).digest()) for name, data in sorted(files.items())]
    return hashlib.sha256(repr(digests).encode()).hexdigest()[:16]


def _add(files: Files, kind: str, added: Files) -> str:
    """Add some files in a folder that is named after their contents, and return that."""
    folder = f"{FILES}/{kind}-{_digest(added)}"
    files |= {f"{folder}/{name}": data for name, data in added.items()}
    return folder


def _exported(rules: Rules, files: Files, options: Options) -> Exported:
    """Solve a game, and add its values and its cards."""
    named = options._replace(
        progress=lambda stage, share: options.progress(f"{rules.name}: {stage}", share)
    )
    manifest, parts = values.export(rules, named)
    files |= {f"{_VALUES}/{part}": data for part, data in parts.items()}
    pages = {}
    for kind in manifest["cards"]:
        card = explain_rules(rules, budget_of(CARDS[kind]), named).page()
        pages[kind] = f"{_add(files, 'card', {'card.html': card.encode()})}/card.html"
    entry = {
        "rules": f"app:{rules.name}",
        "name": rules.name,
        "has_form": isinstance(rules, Race) and rules.has_dice,
    }
    return Exported(entry=entry, record=catalogue.as_record(rules), manifest=manifest, pages=pages)


def _first_answers(games: list[Exported]) -> dict[str, object]:
    """Return what the first screen asks for, so that it need not wait for Python to start."""
    handlers = Handlers(PhoneWork(games, lambda part: None))
    entries = [game["entry"] for game in games]
    return {
        "home": handlers.empty_home(),
        "about": {entry["rules"]: handlers.about({"rules": entry["rules"]}) for entry in entries},
    }


def _page_files() -> Files:
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for folder in (_PAGE, _ADDITIONS)
        for path in sorted(folder.rglob("*"))
        if path.suffix in (".css", ".html", ".js", ".svg")
    }


def _imported(first: str, page: Files) -> list[str]:
    """Return a module and all that it imports, so that a browser can ask for them together."""
    found = [first]
    for module in found:
        for path in _IMPORT.findall(page[module].decode()):
            if (wanted := posixpath.normpath(f"{module}/../{path}")) not in found:
                found.append(wanted)
    return found


def _index(template: str, folder: str, name: str, page: Files) -> str:
    """Return the page's own HTML, pointed at its folder, and with what an installed app needs."""
    head = [
        f"<title>{escape(name)}</title>",
        """<meta http-equiv="content-security-policy" content="default-src 'self'">""",
        f'<script type="module" async src="{folder}/transport.js"></script>',  # it starts Python
        '<link rel="manifest" href="app.webmanifest">',
        f'<link rel="apple-touch-icon" href="{folder}/icon-{_ICON_SIZES[0]}.png">',
        *(
            f'<link rel="modulepreload" href="{folder}/{path}">'
            for path in _imported("app.js", page)
        ),
    ]
    moved = template.replace(' href="', f' href="{folder}/').replace(' src="', f' src="{folder}/')
    return moved.replace("<title>Oddsmith</title>", "\n    ".join(head))


def _web_manifest(name: str, folder: str) -> bytes:
    icons = [
        {
            "src": f"{folder}/icon-{n}.png",
            "sizes": f"{n}x{n}",
            "type": "image/png",
            "purpose": purpose,
        }
        for n in _ICON_SIZES
        for purpose in ("any", "maskable")
    ]
    colour = f"rgb{_GREEN}"
    about = {"name": name, "short_name": name, "start_url": ".", "display": "standalone"}
    return json.dumps(about | {"icons": icons, "background_color": colour}, indent=1).encode()


def _icon(size: int) -> bytes:
    """Return a PNG of a die that shows 5, with room round it for a phone to cut its own shape."""
    from matplotlib.image import imsave

    y, x = abs((np.indices((size, size)) + 0.5) / size - 0.5)
    to_pip = np.minimum(np.hypot(x, y), np.hypot(x - 0.2, y - 0.2))
    white = np.clip((0.085 - to_pip) * size + 0.5, 0, 1)[..., None]
    image = io.BytesIO()
    imsave(image, white + (1 - white) * np.array(_GREEN) / 255, format="png")
    return image.getvalue()
