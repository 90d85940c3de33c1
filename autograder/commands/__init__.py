"""One module for each command. Each imports only what it needs, and as late as it can."""
