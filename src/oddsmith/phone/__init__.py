"""Advice in a browser, from values that were solved and exported on a computer.

`values` and `runtime` run on the computer. `adviser` runs under Pyodide, which has NumPy and no
Numba, so the kernels that solve one turn are shipped as WebAssembly.
"""

from oddsmith.model.machine import IN_BROWSER
from oddsmith.phone.kernels import do_without_numba

if IN_BROWSER:
    do_without_numba()
