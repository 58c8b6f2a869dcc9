"""The parts of the solver that works in layers. See `docs/architecture.md`."""
