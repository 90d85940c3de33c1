"""The students' own checks, which run from `checks.pyz` with no sandbox."""
