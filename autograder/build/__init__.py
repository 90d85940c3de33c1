"""Audits an assignment, and makes its handout and its zips."""
