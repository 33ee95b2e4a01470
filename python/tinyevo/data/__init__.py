"""Tables: reading them, the column schema and its encoding, splits and built-in sets."""
