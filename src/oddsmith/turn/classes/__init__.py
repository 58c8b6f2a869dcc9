"""The front end that builds the table of a turn from a `Turn` class."""
