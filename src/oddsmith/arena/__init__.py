"""Measuring strategies in any game: evaluation, simulation, tournaments and sweeps."""
