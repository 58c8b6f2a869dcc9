"""The front end that builds the table of a turn from dice and their scoring."""
