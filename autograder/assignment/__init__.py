"""An assignment on disk: its settings, cases, mistakes and hidden store."""
