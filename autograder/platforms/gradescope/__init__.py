"""Gradescope: its results file, its metadata, its export and the course rules."""
