"""Explains wrong answers, and renders a Result through Jinja templates."""
