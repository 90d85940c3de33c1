"""Renders a Result through Jinja templates. Nothing here decides what may be shown."""
