"""A game as source for the kernel that turns positions into edges."""

from oddsmith.graph.compiler.program import Program
from oddsmith.graph.compiler.unit import Value


class EdgesProgram(Program):
    """A translated game whose kernel, `expand`, writes edges by the functions in `writing`."""

    def _shape(self, number: int) -> Value:
        return self.unit.constant(number)  # so that short lists are copied with no loops

    def _write_kernel(self) -> str:
        code = self._code
        width = self.interpreter.schema.width
        code.write("positions = batch = work.batch")
        with code.block(f"while open_position(m, work, {width})"), code.block("while True"):
            self._expand()
            with code.block(f"if not write_edges(m, work, {width})"):
                code.write("break")
        return code.source("expand", ["m", "work"])
