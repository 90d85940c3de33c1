"""What an exception means, in words that a learner can act on.

Each entry matches one of Python's or NumPy's own messages, so that it is given only where it is
true. An exception that the student's code raises itself gets no advice.
"""

import re

from ..worker.protocol import Outcome

# A pattern for "ErrorName: its message", and what that means.
_ADVICE = {
    r"^IndexError: .*(index out of range|is out of bounds for axis)": "An index is outside its "
    "list or array. Indices start at 0, so the last one is the length minus 1.",
    r"^IndexError: pop from (an )?empty": "It takes an item from something that is empty.",
    r"^IndexError: (too many indices|invalid index to scalar)": "It uses more indices than the "
    "array has axes. Print the array's .shape.",
    r"^IndexError: (only integers|arrays used as indices)|^TypeError: .*indices must be integers"
    r".*(float|None)": "An index is not a whole number. Dividing with / always gives a float.",
    r"^TypeError: list indices must be integers or slices, not tuple": "A list takes one index at "
    "a time, as in rows[i][j]. Only an array takes rows[i, j].",
    r"^KeyError": "It asks for a key, or a label, that is not there.",
    r"^ZeroDivisionError: .*(division|modulo)": "It divides by 0.",
    r"^ValueError: (math domain error|expected a (positive|nonnegative) input)": "A function such "
    "as log or sqrt was given a number that it can't take, such as log(0).",
    r"^OverflowError: .*(math range error|out of range|too large to convert to float)": "A number "
    "grew too large for a float.",
    r"^(Value|Index)Error: .*(broadcast|not aligned|mismatch in its core|did not match indexed)": (
        "Two arrays' shapes don't fit together. Print the .shape of each."
    ),
    r"^ValueError: The truth value of an array with more": "A whole array is used where one True "
    "or False is needed. Compare one element, or use .any() or .all().",
    r"'numpy.ndarray' object has no attribute '(append|index|count|extend|pop|remove|insert)'": (
        "That value is a NumPy array, not a list. list(...) makes a list of it."
    ),
    r"'list' object has no attribute '(shape|T|sum|mean|max|min|argmax|astype|reshape|size)'"
    r"|operand type\(s\) for (-|/|@|\*\* or pow\(\)): .*'list'": "That value is a list, but it is "
    "used like an array. np.array(...) makes an array of it.",
    r"^TypeError: '(int|float|list|dict|str|numpy\.\w+)' object is not callable": "A value is "
    "called like a function. Look for a variable with a function's name, such as sum or max, or "
    "for ( ) in place of [ ].",
    r"^(Type|Attribute)Error: .*'NoneType'": "A value is None. That is what you get from a "
    "function with no return statement, and from methods such as append and sort.",
    r"^NameError: name '(np|pd|plt|numpy|math|re|random)' is not defined(?!.*was skipped)": "That "
    "is the usual name of a library. If you mean the library, import it at the top of your file.",
    r"^(NameError: name|UnboundLocalError)(?!.*was skipped)": "A name is used where it has no "
    "value. Check its spelling, and where it is set.",
    r"^RecursionError": "The calls go deeper than Python allows. Check that the recursion ends.",
    r"^SystemExit": "Return the answer instead of calling exit().",
    r"^EOFError: EOF when reading a line": "It calls input() when there is nothing more to read.",
    r"^(FileNotFound|Permission)Error: \[Errno": "While it is graded, your code can use only the "
    "files in its own folder.",
}


def advice_for(outcome: Outcome) -> str:
    if outcome.frames and outcome.frames[-1].code.startswith("raise "):
        return ""
    error = f"{outcome.error}: {outcome.message}"
    return next((text for pattern, text in _ADVICE.items() if re.search(pattern, error)), "")
