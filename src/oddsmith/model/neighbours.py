"""The imports of a user's file, which gets fresh copies of the modules beside it: its neighbours.

Python keeps one module for each name, so two games could not both have a `prizes.py`, and an edit
to one would be missed. Each run of a file therefore gets a package with a name of its own, and
the file's `import` statements look there first, whenever they are reached.
"""

import builtins
import hashlib
import importlib
import linecache
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import Loader
from importlib.machinery import (
    BuiltinImporter,
    FrozenImporter,
    ModuleSpec,
    PathFinder,
    SourceFileLoader,
)
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakValueDictionary

from oddsmith.model import own_importlib

_PREFIX = "oddsmith_file_"
_KEPT = 16  # runs kept in `sys.modules`; an older one lasts only while its code is in use

_runs = WeakValueDictionary[str, "FileRun"]()  # by the name of the package
_recent = deque["FileRun"]()
_times_run = Counter[Path]()


def is_library(spec: ModuleSpec | None) -> bool:
    """Return whether a module is Python's, Oddsmith's or an installed one, and not a user's own."""
    if spec is None:
        return True
    if spec.name.startswith(_PREFIX):
        return False
    places = [spec.origin] if spec.has_location else spec.submodule_search_locations or []
    return _top(spec.name) == "oddsmith" or all(map(is_among_libraries, places))


def run_of(module: str) -> "FileRun | None":
    """Return the run that made the module of this name, if one did."""
    return _runs.get(_top(module))


def _top(name: str) -> str:
    return name.partition(".")[0]


def is_among_libraries(place: Any) -> bool:
    """Return whether a path is in Python's own folder, or in one that pip installs to."""
    path = Path(place)
    is_pythons = path.is_relative_to(Path(linecache.__file__).parent)
    return is_pythons or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _installed_in(folder: Path) -> set[str]:
    """Return the names of the modules that pip has put in a folder."""
    records = (record.read_text("utf-8") for record in folder.glob("*.dist-info/RECORD"))
    return {_top(line.partition("/")[0]) for record in records for line in record.splitlines()}


class FileRun(Loader):
    """One run of a file, and the loader of the package that holds it and its neighbours."""

    def __init__(self, file: Path) -> None:
        _times_run[file] += 1
        self.name = f"{_PREFIX}{hashlib.sha256(bytes(file)).hexdigest()[:8]}_{_times_run[file]}"
        self.builtins = vars(builtins) | {"__import__": self.import_}
        self.files = {str(file)}
        self._file = file
        self._package = ModuleType(self.name)
        self._package.__path__ = [str(file.parent)]
        self._modules: dict[str, ModuleType] = {}  # kept here while they are not in `sys.modules`
        self._neighbours: dict[str, bool] = {}
        self._path_before: list[str] | None = None  # `sys.path`, while inside `as_script`
        self._displaced: dict[str, ModuleType | None] = {}
        _runs[self.name] = self

    def start(self) -> ModuleType:
        """Run the file, and return its module."""
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        importlib.invalidate_caches()
        importlib.import_module(self.name)
        name = f"{self.name}.{self._file.stem.replace('.', '_')}"
        spec = spec_from_file_location(name, self._file, loader=_SourceLoader(name, self._file))
        assert spec
        assert spec.loader
        module = sys.modules[name] = module_from_spec(spec)
        with self.as_script():
            spec.loader.exec_module(module)
        return module

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        """Return the package, which is the same one however often it is imported."""
        return self._package

    def exec_module(self, module: ModuleType) -> None:
        """Put the package's modules in `sys.modules`, and take out those of the oldest run."""
        sys.modules.update(self._modules)
        _recent.append(self)
        if len(_recent) > _KEPT:
            oldest = _recent.popleft()
            names = [name for name in list(sys.modules) if _top(name) == oldest.name]
            oldest._modules |= {name: sys.modules.pop(name) for name in names}

    def import_(
        self,
        name: str,
        globals: dict[str, Any] | None = None,
        locals: object = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """Do as `__import__` does, but take a neighbour from this run's package."""
        own_name = f"{self.name}.{name}"
        # A game in `fractions.py` that imports `fractions` means Python's module.
        is_itself = globals and globals.get("__name__") == own_name and "__path__" not in globals
        if level or is_itself or not self._is_neighbour(_top(name)):
            module = builtins.__import__(name, globals, None, fromlist or (), level)
            return own_importlib if module is importlib else module
        builtins.__import__(own_name, fromlist=fromlist or ())
        if self._path_before is not None and self.can_alias(name):
            self._displaced.setdefault(name, sys.modules.get(name))
            sys.modules[name] = sys.modules[own_name]
        return sys.modules[own_name if fromlist else f"{self.name}.{_top(name)}"]

    def neighbours(self, names: Iterable[str]) -> list[str]:
        """Return the neighbours that have been imported, and any others among these names."""
        imported = [n.partition(".")[2] for n in list(sys.modules) if n.startswith(f"{self.name}.")]
        return [
            name
            for name in dict.fromkeys([*imported, *names])
            if _top(name).isidentifier() and self._is_neighbour(_top(name))
        ]

    def _is_neighbour(self, name: str) -> bool:
        self._adopt_folders()
        if name not in self._neighbours:
            self._neighbours[name] = self._lies_beside(name)
        return self._neighbours[name]

    def _lies_beside(self, name: str) -> bool:
        """Return whether a script in the file's place would import a name from its own folders."""
        if name == "oddsmith" or BuiltinImporter.find_spec(name) or FrozenImporter.find_spec(name):
            return False
        folders = self._package.__path__
        spec = PathFinder.find_spec(name, folders)
        if not spec or any(name in _installed_in(Path(folder)) for folder in folders):
            return False
        if spec.has_location:
            return True
        # A folder with no `__init__.py` may hold only data, and share its name with a library.
        other = PathFinder.find_spec(name)
        has_code = any(any(Path(folder, name).glob("*.py")) for folder in folders)
        return not other or (not is_library(other) and (has_code or not other.has_location))

    def _adopt_folders(self) -> None:
        """Count folders that the file adds to `sys.path` as its own, unless they hold libraries."""
        if self._path_before is None:
            return
        for entry in Counter(sys.path) - Counter(self._path_before):
            folder = str(Path(entry).resolve())
            if folder not in self._package.__path__ and not is_among_libraries(folder):
                self._package.__path__.insert(0, folder)
                self._neighbours.clear()

    def can_alias(self, name: str) -> bool:
        """Return whether a neighbour may take its plain name, which must not hide a library."""
        top = _top(name)
        is_taken = top in sys.modules and is_library(getattr(sys.modules[top], "__spec__", None))
        return not is_taken and top not in sys.stdlib_module_names and self._is_neighbour(top)

    @contextmanager
    def as_script(self) -> Iterator[None]:
        """Let `pickle` and `importlib` find neighbours by their plain names, and then undo that."""
        if self._path_before is not None:  # as when a file solves its own game
            yield
            return
        before = list(sys.path)
        self._path_before = before
        sys.path.append(str(self._file.parent))  # for any libraries that are installed there
        tops = {top for top in set(map(_top, list(sys.modules))) if self._is_neighbour(top)}
        for name in [n for n in list(sys.modules) if _top(n) in tops and self.can_alias(n)]:
            self._displaced[name] = sys.modules.pop(name)
        finder = _PlainNames(self)
        sys.meta_path.insert(0, finder)
        try:
            yield
        finally:
            sys.meta_path.remove(finder)
            self._adopt_folders()
            self._path_before = None
            sys.path[:] = before + [
                entry for entry in sys.path if entry not in before and is_among_libraries(entry)
            ]
            for name, module in self._displaced.items():
                sys.modules.pop(name, None)
                if module:
                    sys.modules[name] = module
            self._displaced.clear()


class _PlainNames(Loader):
    """An import finder that resolves neighbours' plain names while their file is running."""

    def __init__(self, run: FileRun) -> None:
        self._run = run

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """Return a spec if the name is a neighbour's."""
        return ModuleSpec(name, self) if self._run.can_alias(name) else None

    def exec_module(self, module: ModuleType) -> None:
        """Put the neighbour in the place of the empty module that Python has made."""
        del sys.modules[module.__name__]
        self._run.import_(module.__name__)


class _Finder:
    """Finds the package of each run, and the modules in it."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        """Return a spec if the name is in a run's package."""
        if (run := run_of(name)) is None:
            return None
        if name == run.name:
            return ModuleSpec(name, run, is_package=True)
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _SourceLoader(name, Path(spec.loader.path))
        return spec


class _SourceLoader(Loader):
    """Runs a module from its source, since cached bytecode can miss an edit within one second."""

    def __init__(self, name: str, file: Path) -> None:
        self._run = _runs[_top(name)]
        self._file = file

    def exec_module(self, module: ModuleType) -> None:
        """Run the module with the run's own `import`."""
        self._run.files.add(str(self._file))
        linecache.cache.pop(str(self._file), None)
        vars(module)["__builtins__"] = self._run.builtins
        exec(compile(self._file.read_bytes(), self._file, "exec", dont_inherit=True), vars(module))
