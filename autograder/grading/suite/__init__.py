"""Grades with an existing suite: lists its tests, runs them in order, and marks them."""
