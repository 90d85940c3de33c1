"""The untrusted side: the only code that loads, parses or calls a submission."""
