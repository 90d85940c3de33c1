"""Runs an existing suite and a submission together, in a worker."""
