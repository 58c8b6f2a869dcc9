"""Compiling a game's rules: from its Python to integer code that Numba runs.

Each of the game's functions is translated into generated source in which every value is a 64-bit
word, and all memory is one array of words, `m`. An expression with no translation becomes a
call-back: Python works it out, and the answer is memoised under its inputs. Wherever Python would
raise, or a number outgrows a word, compiled code fails and leaves the position to the interpreter.
"""
