"""Starts confined workers, talks to them and meters them."""
