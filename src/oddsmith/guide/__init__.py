"""Strategies in words: cards, plots and reports."""
