"""Times blink beside its peers, on loopback. `benchmarks/run` is the way in."""
