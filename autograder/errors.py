"""The errors that end a command with a message instead of a traceback."""


class UserError(Exception):
    """Something that whoever ran the command can mend. The message says what, and how."""


class GraderFault(Exception):
    """A fault of the grader's or the assignment's. It never costs a student points."""
