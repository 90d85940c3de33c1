"""From a submission to its Result: pytest graders, comparison and diagnosis."""
