"""Runs untrusted code in confined workers. Imports nothing else of the project's.

In the grader: `launcher` starts the fork server, `runner` calls a program, `watchdog` meters it.
In the fork server: `server`, and `linux` with its layers or `macos`.
In a worker: `worker`, `program` and `statements`.
"""
