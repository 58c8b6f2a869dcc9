"""The kernels and the proof for two players."""
