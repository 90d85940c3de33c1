"""The search for a few small edits that make a student's function right."""
