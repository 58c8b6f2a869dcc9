"""Strategies playing a `Game`: computed on its graph, or simulated move by move."""
