"""The command line: arguments and printing only. Each command has a module."""
