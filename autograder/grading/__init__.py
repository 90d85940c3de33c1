"""From an upload to its Result. Start at `phases.grade_submission`."""
