"""The public checks on a student's own machine, run from `checks.pyz` with no sandbox.

It may import only NumPy and the modules that `publishing.local_checks` packs with it.
"""
