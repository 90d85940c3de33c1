"""`results.json`. All its text is in Gradescope's plain format, so none can be taken for markup."""

import json
from collections.abc import Sequence
from typing import Any

from ...result import CheckResult, Result

Document = dict[str, Any]

_PLAIN_TEXT = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}
_NOT_YOUR_FAULT = (
    "The grader has failed. This is not your fault, and this 0 is not your grade: please tell the "
    "course staff, who can see the cause."
)


def document(result: Result, summary: str, outputs: Sequence[str]) -> Document:
    """Return the content of `results.json`. `outputs` has the text for each check."""
    content = _top_level(result.score, summary)
    content["extra_data"] |= {"fingerprint": result.fingerprint, "flags": list(result.flags)}
    content["tests"] = [_test(*pair) for pair in zip(result.checks, outputs, strict=True)]
    if result.leaderboard:
        content["leaderboard"] = [entry._asdict() for entry in result.leaderboard]
    return content


def fault_document(checks: Sequence[CheckResult] = ()) -> Document:
    """Return the results for a grader's fault, but not its cause: that could quote a case."""
    content = _top_level(0, _NOT_YOUR_FAULT)
    content["extra_data"]["grader_fault"] = True
    content["tests"] = [_test(check, "Not graded.") for check in checks]
    return content


def kept_document(score: float, checks: Sequence[CheckResult], reason: str) -> Document:
    """Return results that keep an earlier score, for a submission that wasn't graded.

    The checks are listed because Gradescope shows the total unless one of them is out of sight.
    """
    tests = [_test(check, "Not graded this time: your previous score stands.") for check in checks]
    return _top_level(score, reason) | {"tests": tests}


def as_text(content: Document) -> str:
    return json.dumps(content, allow_nan=False, separators=(",", ":")) + "\n"


def _top_level(score: float, output: str) -> Document:
    hidden_log = {"stdout_visibility": "hidden"}
    return {"score": score, "output": output, **_PLAIN_TEXT, **hidden_log, "extra_data": {}}


def _test(check: CheckResult, output: str) -> Document:
    extra: Document = {"mistakes": [], "lines": [], "patterns": []}
    if diagnosis := check.diagnosis:
        extra["mistakes"] = [mistake.id for mistake in diagnosis.mistakes]
        extra["lines"] = [edit.line for edit in diagnosis.edits]
        extra["patterns"] = [pattern.id for pattern in diagnosis.patterns]
        if diagnosis.example and diagnosis.example.data:
            extra["counterexample"] = diagnosis.example.data
    test = {
        "name": check.name,
        "number": check.number,
        "score": check.score,
        "max_score": check.max_score,
        "status": "passed" if check.passed else "failed",
        "output": output,
        "tags": list(check.tags),
        "visibility": check.visibility,
        "extra_data": extra,
    }
    # A suite's test may have no number and no tags.
    return {key: value for key, value in test.items() if value or key not in ("number", "tags")}
