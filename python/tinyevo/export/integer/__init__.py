"""A network in 16-bit integers: its input formats, its program, and the C header for both."""
