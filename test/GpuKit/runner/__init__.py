"""The parts of the GPU kit's `run`. They need only the standard library."""
