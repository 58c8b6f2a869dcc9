"""`importlib` as a user's file gets it, with an `import_module` that finds its neighbours."""

import importlib
import sys
from importlib.util import resolve_name
from types import ModuleType
from typing import Any

FROMLIST = ("__name__",)  # with any such list, `__import__("a.b")` returns `a.b` and not `a`


def import_module(name: str, package: str | None = None) -> ModuleType:
    """Return the module that an `import` statement in the caller's place would find."""
    caller = sys._getframe(1)
    importer = caller.f_builtins["__import__"]
    module: ModuleType = importer(resolve_name(name, package), caller.f_globals, None, FROMLIST, 0)
    return module


def __getattr__(name: str) -> Any:
    return getattr(importlib, name)
