"""Simulated raters, for the demo, rehearsals, planning and load tests."""
