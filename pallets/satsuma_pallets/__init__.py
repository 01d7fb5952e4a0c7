"""The state transition of Satsuma and tangerine: no I/O, clock, randomness or floats."""
