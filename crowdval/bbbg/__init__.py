"""The BBBG model: its network, training, saved form and diagnostics."""
