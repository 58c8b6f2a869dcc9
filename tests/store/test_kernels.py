import importlib.util
import subprocess
import sys

import numba
import pytest
from numba.core.compiler import CompileResult

from oddsmith.kernels.compiling import compiled


@pytest.fixture
def compiles(tmp_path, empty_cache):
    """Import a kernel as a new process would, and return whether it had to be compiled."""
    source = tmp_path / "doubling.py"
    source.write_text("def double(number):\n    return 2 * number\n")

    def run(version="first"):
        spec = importlib.util.spec_from_file_location("doubling", source)
        module = importlib.util.module_from_spec(spec)
        exec(compile(source.read_text(), source, "exec"), vars(module))
        stages = []
        assert compiled(module.double, (1,), version, lambda *stage: stages.append(stage))(21) == 42
        return bool(stages)

    return run


def test_a_kernel_is_compiled_once_for_each_version(compiles):
    assert [compiles(), compiles(), compiles("second"), compiles("second")] == [True, False] * 2


def test_a_damaged_kernel_is_compiled_again(compiles, tmp_path):
    compiles()
    (path,) = tmp_path.glob("__pycache__/*.kernel")
    path.write_bytes(path.read_bytes()[:-100] + bytes(100))
    assert [compiles(), compiles()] == [True, False]


def test_an_install_that_cannot_be_written_keeps_kernels_in_the_cache(
    compiles, tmp_path, empty_cache
):
    (tmp_path / "__pycache__").write_text("not a folder")
    assert [compiles(), compiles()] == [True, False]
    assert len(list(empty_cache.glob("*.kernel"))) == 1


@pytest.mark.parametrize("call", ["_reduce", "_rebuild"])
@pytest.mark.parametrize("is_missing", [True, False])
def test_a_private_call_that_fails_costs_only_a_compile(compiles, monkeypatch, call, is_missing):
    if is_missing:
        monkeypatch.delattr(CompileResult, call)
    else:
        monkeypatch.setattr(CompileResult, call, lambda: None)
    assert [compiles(), compiles()] == [True, True]


def test_a_private_module_that_has_moved_costs_only_a_compile(compiles, monkeypatch):
    compiles()
    monkeypatch.setitem(sys.modules, "oddsmith.kernels.machine_code", None)
    assert compiles()


def test_a_choice_to_disable_numba_still_holds_for_other_code(compiles, monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    assert [compiles(), compiles()] == [True, False]
    assert numba.config.DISABLE_JIT == 1


def test_races_and_classes_are_compiled_though_numba_is_disabled(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    program = """
import sys
sys.modules["oddsmith.kernels.machine_code"] = None  # so that nothing is loaded ready-made
import oddsmith
print(oddsmith.solve("pig", cache=False).value)
print(*oddsmith.simulate("cornhole", ["optimal"], 1_000_000, 1).interval)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=600)
    pig, low, high = map(float, printed.split())
    assert pig == pytest.approx(0.530592725, abs=1e-9)
    assert low < 2137 / 2500 < high


ALIKE = """
import sys
from oddsmith import Game, move, solve

class Counts(Game):
    n: int

    @move
    def go(self):
        self.n += 1
        self.gain(self.worth())
        if self.n == 50:
            self.end()

class Adds(Counts):
    def worth(self):
        return sum(3 * entry + 1 for entry in sorted([self.n, 3, self.n * 7 % 5]))

class Subtracts(Counts):
    def worth(self):
        return sum(2 * entry - 1 for entry in sorted([self.n, 3, self.n * 7 % 5]))

for name in sys.argv[1:]:
    print(solve(globals()[name], compile=True).value)
"""


def test_kernels_that_two_processes_cached_work_in_one(tmp_path, empty_cache):
    (script := tmp_path / "alike.py").write_text(ALIKE)
    *_, both = (
        subprocess.run([sys.executable, script, *names], capture_output=True, text=True)
        for names in (["Adds"], ["Subtracts"], ["Adds", "Subtracts"])
    )
    assert (both.stdout.split(), both.stderr) == (["4725.0", "2900.0"], "")
