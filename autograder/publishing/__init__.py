"""What is derived from the reference for others: the stubs, the local checks and the zips."""
