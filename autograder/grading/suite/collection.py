"""Lists a suite's tests, with no student's code at hand, and makes a `Homework` of them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ...assignment.base import Coursework
from ...assignment.catalogue import Catalogue
from ...assignment.settings import VISIBILITIES
from ...assignment.store import Store
from ...assignment.suite.folder import Suite
from ...assignment.suite.layout import HOW_TO_NAME
from ...errors import UserError
from ...result import CheckResult
from ...sandbox.channel import Channel
from ...sandbox.launcher import ForkServer, SandboxError
from ...sandbox.limits import Budget
from ...sandbox.runner import Code, Fault, Runner, request
from ...text import one_line
from ...worker.suite.protocol import SOURCE, SUBMISSION, Plan, Test
from ..checks import CheckRun, CheckSpec
from ..session import Homework, Session
from .marking import finite, flags, marked
from .running import SuiteRun


def homework_of_suite(suite: Coursework, server: ForkServer) -> Homework:
    """Return a suite's homework. Raises `UserError` if its tests can't be collected."""
    assert isinstance(suite, Suite)
    tests, patched = _collect(suite, server)
    specs = list(_specs(tests))

    def run_suite(session: Session, for_staff: bool) -> list[CheckRun]:
        if session.load_error:
            return [CheckRun(spec, 0, "missing", marked=spec.unscored) for spec in specs]
        run = SuiteRun(session, server)
        scored = run.in_order(tests)
        shown = scored if for_staff else run.fit_to_show(tests, scored)
        session.flags += flags(suite, session.upload, tests, scored, patched)
        return [
            marked(suite, spec, test, scored[test.key], shown[test.key], for_staff=for_staff)
            for spec, test in zip(specs, tests, strict=True)
        ]

    store = Store.of({})
    store.fingerprint = ""  # there is no hidden data
    return Homework(
        settings=suite.settings,
        wanted=suite.layout.wanted,
        provided=suite.layout.provided,
        packages=suite.environment.names,
        store=store,
        specs=[spec for spec in specs if not spec.ranks],
        with_hidden=(),
        catalogue=lambda function: Catalogue(),
        connect=partial(_connect, suite, server, _plan(suite)),
        reference=lambda: lambda script, budget: None,
        run_suite=run_suite,
    )


def _plan(suite: Suite) -> Plan:
    layout = suite.layout
    code = {path: text for path, text in layout.provided.items() if path.endswith(".py")}
    return Plan(
        tests=layout.tests,
        path=suite.harness.path,
        wanted=layout.wanted,
        private=layout.private,
        relocate=[path for path, text in code.items() if b"/autograder" in text],
        reads_upload=any(b"submi" in text.lower() for text in code.values()),
        salvage=suite.settings.salvage,
    )


def _connect(suite: Suite, server: ForkServer, plan: Plan, files: Mapping[str, bytes]) -> Channel:
    """Start a worker, with the suite and the upload where Gradescope has them."""
    layout = suite.layout
    laid = {f"{SOURCE}/{path}": content for path, content in files.items()}
    for path in files.keys() - layout.provided.keys() if plan.reads_upload else ():
        for name in path, layout.handed_in_as.get(path, path):
            laid[f"{SUBMISSION}/{name}"] = files[path]
    channel, budget = Channel(server, laid), Budget(60, 120)
    try:
        channel.send([request("prepare", plan)], budget)
        channel.receive(budget)
    except Fault:
        raise SandboxError("A worker could not be prepared for the suite.") from None
    return channel


def _collect(suite: Suite, server: ForkServer) -> tuple[list[Test], list[str]]:
    """Return the tests, and the parts of the framework that the suite itself replaces.

    The tests import the suite's own version of the homework, or else a made-up one.
    """
    own = suite.layout.stubs | suite.layout.solution
    for homework in [own, {}] if own else [{}]:
        tests, errors, patched = _listing(suite, server, homework)
        if not errors:
            break
    else:
        advice = "If they need a working homework to load, put one in solution/ beside them."
        if "ModuleNotFoundError" in errors[0]:
            advice = (
                "If that is a package, list it in an assignment.toml beside the tests: "
                f'packages = ["..."]. Or do students hand in more files? {HOW_TO_NAME}'
            )
        raise UserError(
            "The suite's tests can't be collected, with no student's code at fault.\n"
            f"{errors[0]}\n{advice}"
        )
    if all(test.column for test in tests):
        raise UserError(f"There are no tests to run in {', '.join(suite.layout.tests[:5])}.")
    # If no test has a weight, each is worth one point.
    weight = float(all(test.weight is None for test in tests if not test.column))
    return [_with_defaults(test, weight, suite.harness.visibility) for test in tests], patched


def _listing(
    suite: Suite, server: ForkServer, homework: Mapping[str, bytes]
) -> tuple[list[Test], list[str], list[str]]:
    absent, limits = [path for path in suite.files if path not in homework], suite.settings.limits
    placeholders = [path for path in absent if path.endswith(".py")]
    plan = _plan(suite)._replace(is_listing=True, placeholders=placeholders)
    files = {**dict.fromkeys(absent, b""), **homework, **suite.layout.provided}
    code = Code(files, [path for path in homework if path.endswith(".py")], suite.files)
    runner = Runner(partial(_connect, suite, server, plan), limits, code)
    reply = runner.ask(request("listing"), runner.budget(limits.load_seconds))
    runner.stop()
    if reply is None:
        return [], ["They crashed, or passed a limit, as they were loaded."], []
    return [Test(*row) for row in reply[0]], reply[1], reply[2]


def _with_defaults(test: Test, weight: float, visibility: str) -> Test:
    weight, visibility = (
        weight if test.weight is None else test.weight,
        test.visibility or visibility,
    )
    if finite(weight) is None or visibility not in VISIBILITIES:
        what = f"weight {weight}" if visibility in VISIBILITIES else f"visibility {visibility!r}"
        raise UserError(f"The test {test.name} has the {what}, which Gradescope doesn't accept.")
    return test._replace(weight=finite(weight), visibility=visibility)


def _specs(tests: Sequence[Test]) -> Iterator[CheckSpec]:
    """Yield each test's check. Reports go by its short name, so no two may share one."""
    uses = Counter(test.label for test in tests if not test.column)
    seen: Counter[str] = Counter()
    for test in tests:
        label = f"{test.label} ({test.group})" if uses[test.label] > 1 else test.label
        seen[label] += not test.column
        unscored = CheckResult(
            function=one_line(f"{label} {seen[label]}" if seen[label] > 1 else label),
            title=one_line(test.name),
            number=test.number,
            tags=tuple(test.tags),
            hidden=False,
            visibility=test.visibility,
            max_score=test.weight or 0,
            output="",
        )
        yield CheckSpec(
            unscored, unscored.max_score, test.key, checks_cases=False, ranks=bool(test.column)
        )
