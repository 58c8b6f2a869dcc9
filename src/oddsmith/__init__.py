"""Find the best way to play a game of chance, and say exactly how good it is.

The names are those of `oddsmith.api`. They load on first use, so that the command line can catch
Ctrl-C from its first moment.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oddsmith.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name.isidentifier() and (Path(__file__).parent / name / "__init__.py").exists():
            return import_module(f"oddsmith.{name}")
        api = import_module("oddsmith.api")
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module 'oddsmith' has no attribute '{name}'")
        return getattr(api, name)

    def __dir__() -> list[str]:
        return import_module("oddsmith.api").__all__
