"""Proves an assignment before students meet it."""
