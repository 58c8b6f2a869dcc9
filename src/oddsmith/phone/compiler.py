"""Compiling the kernels that advice needs to WebAssembly.

Numba translates each kernel as usual, and LLVM is then given another target. That takes code which
has not been optimised for this processor, so it is done in a new process with `NUMBA_OPT=0`.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Collection
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numba
import numpy as np

from oddsmith.kernels import compiling, saved_code
from oddsmith.kernels.linking import HelperCompiler
from oddsmith.kernels.packed import Packed, signature_of, words_in
from oddsmith.model.errors import OddsmithError
from oddsmith.model.progress import Progress
from oddsmith.phone.kernels import function_named, leaves
from oddsmith.phone.signatures import example_arguments
from oddsmith.race.solve import version
from oddsmith.store import cache

_TRIPLE = "wasm32-unknown-unknown"
_FEATURES = "+simd128,+bulk-memory,+nontrapping-fptoint,+sign-ext,+mutable-globals"


def compiled_kernels(names: Collection[str], progress: Progress) -> dict[str, bytes]:
    """Return each of some `KERNELS` as a line of JSON with its types, and then its module."""
    found = {name: saved_code.read(_places(name), _key(name)) for name in names}
    if missing := [name for name in names if not found[name]]:
        progress("Compiling for phones (first run only)", None)
        found |= _compiled_apart(missing)
    return found


def _key(name: str) -> str:
    here = Path(__file__)
    source = compiling.version_of([here, here.with_name("signatures.py")])
    return cache.key_of(version(), source, numba.__version__, llvmlite.__version__, name)


def _places(name: str) -> list[Path]:
    return saved_code.places_for(Path(__file__), name)


def _compiled_apart(names: list[str]) -> dict[str, bytes]:
    settings = os.environ | {"NUMBA_OPT": "0", "NUMBA_DISABLE_JIT": "0"}
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-m", __name__, folder, *names]
        done = subprocess.run(command, env=settings, capture_output=True)
        if done.returncode:
            said = done.stderr.decode(errors="replace")[-2000:]
            raise OddsmithError(f"The solver could not be compiled for phones.\n\n{said}")
        found = {name: (Path(folder) / name).read_bytes() for name in names}
    for name, code in found.items():
        saved_code.write(_places(name), _key(name), name, code)
    return found


def _kernel(function: Callable[..., Any], example: tuple[Any, ...]) -> bytes:
    """Return the types of a kernel's arguments, and its module."""
    compiling.register_helpers()
    options = {"no_cpython_wrapper": True, "pipeline_class": HelperCompiler, **compiling.OPTIONS}
    dispatcher = numba.njit(**options)(function)
    signature = signature_of(example)
    dispatcher.compile(signature)
    (result,) = dispatcher.overloads.values()
    module = _retargeted(str(result.library.linked()), result.fndesc.mangled_name, signature)
    types = [(leaf.dtype.str, leaf.ndim) for leaf in map(np.asarray, leaves(example))]
    return json.dumps(types).encode() + b"\n" + module


def _retargeted(code: str, name: str, signature: tuple[Any, ...]) -> bytes:
    """Return a module that exports `run`. It needs no linker, since it has no data or libraries."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target = llvm.Target.from_triple(_TRIPLE).create_target_machine(features=_FEATURES, opt=3)
    kinds = [str(each.type) for each in llvm.parse_assembly(code).get_function(name).arguments]
    # What describes an exception would be data. A kernel's status is enough to tell of one.
    code = re.sub(r"ptr @\.const\.picklebuf[\w.]*", "ptr null", code)
    module = llvm.parse_assembly(_with_plain_maxima(code) + _entry(name, signature, kinds))
    module.triple, module.data_layout = _TRIPLE, str(target.target_data)
    for each in (*module.functions, *module.global_variables):
        if not each.is_declaration and each.name != "run":
            each.linkage = "internal"
    passes = llvm.create_pass_builder(target, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    needed = [each.name for each in module.global_variables]
    needed += [f.name for f in module.functions if f.is_declaration and f.name[:5] != "llvm."]
    assert not needed, f"A kernel for phones cannot use {needed}."
    return bytes(target.emit_object(module))


def _with_plain_maxima(code: str) -> str:
    """Return code whose maxima and minima are comparisons. WebAssembly's own are much slower."""

    def defined(declared: re.Match[str]) -> str:
        kind, which, suffix = declared.groups()
        flags = kind.replace("double", "i1")
        return f"""define {kind} @plain.{which}num{suffix}({kind} %a, {kind} %b) alwaysinline {{
            %takes_b = fcmp {"olt" if which == "max" else "ogt"} {kind} %a, %b
            %chosen = select {flags} %takes_b, {kind} %b, {kind} %a
            ret {kind} %chosen
        }}"""

    code = re.sub(r"declare (.+) @llvm\.(max|min)num([\w.]+)\(.*", defined, code)
    return re.sub(r"(?:nnan nsz )?(<\d+ x double>|double) @llvm(\.m..num)", r"\1 @plain\2", code)


def _entry(name: str, signature: tuple[Any, ...], kinds: list[str]) -> str:
    """Return the function `run`, which calls a kernel with arguments that lie 8 bytes apart."""
    loads = ""
    given = []
    word = 0
    remaining = iter(kinds[2:])  # the first two are for Numba's result and exception
    for argument in signature:
        is_packed = isinstance(argument, Packed)
        for kind in islice(remaining, 1 if is_packed else words_in(argument)):
            loads += f"%at{word} = getelementptr i64, ptr %words, i32 {word}\n"
            loads += f"%word{word} = load {kind}, ptr %at{word}\n"
            given.append(f"ptr %at{word}" if is_packed else f"{kind} %word{word}")
            word += words_in(argument.contents) if is_packed else 1
    arguments = ", ".join(given)
    return f"""
        define i32 @run(ptr %words) "wasm-export-name"="run" {{
            %result = alloca i64
            %exception = alloca i64
            {loads}
            %status = call i32 @"{name}"(ptr %result, ptr %exception, {arguments})
            ret i32 %status
        }}"""


if __name__ == "__main__":
    _, out, *wanted = sys.argv
    for each in wanted:
        kernel = _kernel(function_named(each), example_arguments()[each])
        (Path(out) / each).write_bytes(kernel)
