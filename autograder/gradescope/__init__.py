"""Gradescope: its results file, its metadata, and the course rules that rest on that."""
