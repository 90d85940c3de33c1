"""Paired timings against other graders."""
