"""Turns whatever a student handed in into files to grade."""
