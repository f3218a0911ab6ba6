"""The parts of run.py, which travel with it in a bundle."""
