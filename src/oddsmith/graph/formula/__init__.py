"""The value of a `Game` as a ratio of polynomials in one of its rules."""
