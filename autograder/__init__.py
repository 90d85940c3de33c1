"""A homework autograder. These are the names that an assignment imports."""

from .authoring import Between, Case, Check, Mistake, Slips, cases, mistakes
from .errors import UserError

__all__ = ["Between", "Case", "Check", "Mistake", "Slips", "UserError", "cases", "mistakes"]
