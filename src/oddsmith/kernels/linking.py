"""Compiling a kernel and the helpers that it calls as one LLVM module.

Left to itself, Numba optimises each helper and turns it into machine code, and does both again for
every function that calls it, directly or not. Here a helper is only translated to LLVM IR. The
kernel then links each helper once, and the whole is optimised once. A library is Numba's container
for the IR of one function.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager

from oddsmith.kernels.packed import AllowUnpacking

# Numba's other passes are for what kernels do without: closures, `with`, and freeing memory.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    AllowUnpacking,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """The code of one function, unoptimised, with the libraries of those that it calls."""

    attribute: str | None = None  # an LLVM attribute to put on the function

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if self.attribute and not function.is_declaration and not function.linkage:
                function.attributes.add(self.attribute)
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def linked(self) -> Any:
        """Return the function's LLVM module, with all that it calls linked into it."""
        # Linking drops what is not yet called, so each library comes after all of its callers.
        for library in reversed(_called_by(self, {})):
            self._final_module.link_in(library._get_module_for_linking(), preserve=True)
        return self._final_module


def _called_by(library: Any, found: dict[Any, None]) -> dict[Any, None]:
    """Add to `found` the libraries that one calls, each after those that it calls in turn."""
    for callee in library._linking_libraries if isinstance(library, _Library) else ():
        if callee not in found:
            _called_by(callee, found)[callee] = None
    return found


class _Unlinked(_Library):
    """A helper's library, which never becomes machine code.

    Numba still asks it for the function's address and sets an environment, so those calls do
    nothing here.
    """

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> "_Unlinked":
        return self

    def set_env(self, name: str, environment: Any) -> None:
        pass


class _Inlined(_Unlinked):
    """The library of a helper that is always inlined."""

    attribute = "alwaysinline"


class _Program(_Library):
    """A kernel's library, which links in its helpers, optimises them, and makes machine code."""

    # The kernel's loads from packed tuples are marked as invariant. If it were inlined into the
    # wrapper that fills those tuples, LLVM could move the loads ahead of the stores.
    attribute = "noinline"

    def finalize(self) -> None:
        module = self.linked()
        optimise(module, self._codegen._tm)
        # Make the helpers private, or a kernel from the cache could be linked to another kernel's
        # helper of the same name.
        for function in module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = llvm.Linkage.internal
        self._finalize_final_module()


def optimise(module: Any, target: Any) -> None:
    """Run LLVM's optimisations on a whole program."""
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = True
    passes = llvm.create_pass_builder(target, tuning)
    passes.getModulePassManager().run(module, passes)


class HelperCompiler(CompilerBase):  # type: ignore[misc]
    """Translates a function that only kernels call."""

    library_class: type[_Library] = _Unlinked

    def define_pipelines(self) -> list[Any]:
        state = self.state
        passes = PassManager("kernel")
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        for each in _PASSES:
            passes.add_pass(each)
        passes.finalize()
        return [passes]


class InlinedCompiler(HelperCompiler):
    """Translates a helper that is always inlined.

    Numba's own option for that would have it translate again whatever such a helper calls.
    """

    library_class = _Inlined


class KernelCompiler(HelperCompiler):
    """Compiles a function that Python calls."""

    library_class = _Program
