"""Examines one submission: the checks, follow-through credit, and the search for what is wrong.

The checks run in rounds: public, then hidden, then withheld. Each round has its own workers and
is finished before the next begins, so nothing shown about one can depend on a later one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from ..assignment.catalogue import Catalogue
from ..assignment.settings import Settings
from ..assignment.store import Store
from ..authoring import PUBLIC, SEARCH
from ..sandbox.channel import Budget
from ..sandbox.launcher import ForkServer
from ..sandbox.runner import Runner, StandIns, Submission
from ..worker.protocol import FAULTS
from .findings import finding_from
from .marking import mark, passed, raise_own_fault
from .observation import CaseResult
from .oracle import Consultation, ReferenceRunner
from .plugin import CheckSpec, Graders, Run
from .result import CheckResult, Diagnosis, LeaderboardEntry
from .sitting import Sitting, observe_all
from .wording import is_unwritten

_SEARCH_SHARE = 0.2  # of a function's time limit: the inputs are tiny


@dataclass(frozen=True)
class Hall:
    """What every submission of an assignment is examined with."""

    settings: Settings
    store: Store
    graders: Graders
    server: ForkServer
    oracle: ReferenceRunner
    catalogues: Callable[[], Mapping[str, Catalogue]]
    # The one call that a grader made for the last submission, if that was all it did.
    habits: dict[object, list[bytes]] = field(default_factory=dict)


@dataclass(eq=False)
class _Paper:
    grader: CheckSpec
    run: Run
    stood_in: tuple[str, ...] = ()  # the prerequisites that this run leant on

    @property
    def function(self) -> str:
        return self.grader.check.function


@dataclass
class Examination:
    hall: Hall
    submission: Submission
    for_staff: bool = False
    _papers: list[_Paper] = field(default_factory=list)
    _budgets: dict[tuple[str, bool], Budget] = field(default_factory=dict)
    _searches: dict[tuple[str, tuple[str, ...]], list[CaseResult]] = field(default_factory=dict)
    _explained: dict[str, tuple[_Paper, list[CaseResult]]] = field(default_factory=dict)
    _waiting_for: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def conduct(self) -> tuple[list[CheckResult], list[LeaderboardEntry]]:
        self._public_runner = Runner(self.hall.server, self.submission)
        self._public_runner.start()  # the notes on loading come from a worker that sees no secrets
        try:
            for number, graders in groupby(sorted(self.hall.graders.all, key=_round), key=_round):
                self._hold_round(list(graders), public=number == 0)
        finally:
            self.hall.server.retire()
        findings = {function: self._finding(function) for function in self._explained}
        marked = {paper.grader.item: self._marked(paper, findings) for paper in self._papers}
        entries = [paper.run.entry for paper in self._papers if paper.run.entry]
        return [marked[grader.item] for grader in self.hall.graders.all], entries

    def _hold_round(self, graders: list[CheckSpec], *, public: bool) -> None:
        runner = self._public_runner if public else Runner(self.hall.server, self.submission)
        habits = self.hall.habits
        if all(habits.get(grader.item) for grader in graders):
            runner.run_ahead([habits[grader.item] for grader in graders])
        papers = [_Paper(*pair) for pair in zip(graders, self._sit(graders, runner), strict=True)]
        habits.update({paper.grader.item: paper.run.sitting.only_call() for paper in papers})
        self._papers += papers
        failed = [paper for paper in papers if not passed(paper.run)]
        prerequisites = self.hall.settings.prerequisites
        leaning = [p for p in failed if any(map(self._attempted, prerequisites(p.function)))]
        if leaning:
            self.hall.oracle.runner()  # so that it starts up while the others are explained
        self._explain([paper for paper in failed if paper not in leaning])
        for function, own in groupby(leaning, key=lambda paper: paper.function):
            self._follow_through(function, list(own))
        self._explain(leaning)

    def _explain(self, papers: list[_Paper]) -> None:
        for paper in papers:
            unexplained = not passed(paper.run) and paper.function not in self._explained
            if unexplained and not paper.grader.error_text:
                self._explained[paper.function] = paper, self._search_for(paper)
                self._waiting_for[paper.function] = self._unattempted_and_called(paper.function)

    def _sit(
        self, graders: Sequence[CheckSpec], runner: Runner, *, again: bool = False
    ) -> list[Run]:
        settings = self.hall.settings

        def seat(grader: CheckSpec) -> Sitting:
            function = grader.check.function
            if (function, again) not in self._budgets:
                self._budgets[function, again] = runner.budget(settings.limits.function_seconds)
            budget, tolerance = self._budgets[function, again], settings.tolerance(function)
            public = not grader.check.hidden
            return Sitting(function, runner, budget, self.hall.store, tolerance, public=public)

        runs = self.hall.graders.run(graders, seat)
        for grader, run in zip(graders, runs, strict=True):
            raise_own_fault(grader, run)
        return runs

    def _follow_through(self, function: str, failed: list[_Paper]) -> None:
        """Grade it again, with its wrong prerequisites answered correctly."""
        prerequisites = self.hall.settings.prerequisites(function)
        wrong = [name for name in prerequisites if self._attempted(name) and self._is_wrong(name)]
        if not wrong:
            return
        public = (p for p in self._papers if p.function == function and not p.grader.check.hidden)
        in_public = next((paper.stood_in for paper in public if paper.stood_in), ())
        runner, consultation = self._runner_with(wrong)
        for paper in failed:
            questions, refusals = consultation.questions, consultation.refusals
            [run] = self._sit([paper.grader], runner, again=True)
            leant = consultation.questions > questions and consultation.refusals == refusals
            if leant and run.share >= paper.run.share:
                paper.run = run
                asked = tuple(name for name in wrong if name in consultation.asked)
                # Which ones it calls on hidden data is its own choice, and so could be a message.
                paper.stood_in = (in_public or tuple(wrong)) if paper.grader.check.hidden else asked

    def _runner_with(self, stood_in: Sequence[str]) -> tuple[Runner, Consultation]:
        examples = {name: self._example(name).case for name in stood_in}
        consultation = Consultation(
            self.hall.oracle.runner,
            {name: case.args for name, case in examples.items()},
            self.hall.settings.limits.function_seconds,
        )
        stand_ins = StandIns([case.script for case in examples.values()], consultation.answer)
        return Runner(self.hall.server, self.submission, stand_ins), consultation

    def _public_calls(self, function: str) -> list[CaseResult]:
        return [
            seen
            for paper in self._papers
            if paper.function == function and not paper.grader.check.hidden
            for seen in paper.run.sitting.observations
            if len(seen.case.steps) == 1
        ]

    def _right_shapes(self, function: str) -> list[CaseResult]:
        return [seen for seen in self._public_calls(function) if seen.has_right_shape]

    def _unattempted_and_called(self, function: str) -> tuple[str, ...]:
        """The first prerequisite that it calls, of those that can't be stood in for."""
        examples = [
            calls[0].case.script
            for name in self.hall.settings.prerequisites(function)
            if (calls := self._public_calls(name)) and not self._attempted(name)
            if calls[0].outcome.kind in ("returned", "raised")
        ]
        own = self._public_calls(function)
        if not (examples and own) or own[0].problem in FAULTS or is_unwritten(own[0].outcome):
            return ()
        called: list[str] = []

        def refuse(name: str, args: object) -> list[object]:
            called.append(name)
            return []

        runner = Runner(self.hall.server, self.submission, StandIns(examples, refuse))
        budget = runner.budget(self.hall.settings.limits.function_seconds * _SEARCH_SHARE)
        list(runner.call([own[0].case.script], budget))
        return tuple(
            name for name in called[:1] if name in self.hall.settings.prerequisites(function)
        )

    def _attempted(self, function: str) -> bool:
        return bool(self._right_shapes(function))

    def _example(self, function: str) -> CaseResult:
        """One that passes any optional arguments too."""
        return max(self._right_shapes(function), key=lambda seen: len(seen.case.args))

    def _is_wrong(self, function: str) -> bool:
        papers = [paper for paper in self._papers if paper.function == function]
        if any(paper.stood_in or not passed(paper.run) for paper in papers):
            return True
        # Its hidden checks may be yet to come.
        unfinished = len(papers) < sum(g.check.function == function for g in self.hall.graders.all)
        return unfinished and any(seen.problem for seen in self._search(function, ()))

    def _search_for(self, paper: _Paper) -> list[CaseResult]:
        """Public calls, smallest first, on which to show and name what is wrong."""
        own = [] if paper.grader.check.hidden else paper.run.sitting.observations
        timed_out = any(seen.problem == "time" for seen in paper.run.sitting.observations)
        if own and timed_out:
            return own  # once is enough
        found = self._search(paper.function, paper.stood_in)
        # The search has less time than a check, so running out of it proves nothing by itself.
        return [seen for seen in found if seen.problem != "time" or timed_out] + own

    def _search(self, function: str, stood_in: tuple[str, ...]) -> list[CaseResult]:
        if (function, stood_in) not in self._searches:
            store, settings = self.hall.store, self.hall.settings
            cases = store.cases(function, SEARCH) or store.cases(function, PUBLIC)
            runner = self._runner_with(stood_in)[0] if stood_in else self._public_runner
            budget = runner.budget(settings.limits.function_seconds * _SEARCH_SHARE)
            tolerance = settings.tolerance(function)
            found = observe_all(runner, cases, budget, tolerance) if cases else []
            self._searches[function, stood_in] = found
        return self._searches[function, stood_in]

    def _finding(self, function: str) -> Diagnosis:
        lead, public = self._explained[function]
        others = [
            seen
            for paper in self._papers
            if paper.function == function and paper.stood_in == lead.stood_in
            if lead.grader.check.withheld or not paper.grader.check.withheld
            for seen in paper.run.sitting.observations
        ]
        catalogue = self.hall.catalogues().get(function, Catalogue())
        tolerance = self.hall.settings.tolerance(function)
        finding = finding_from(public, others, catalogue.explanations, catalogue.hints, tolerance)
        elusive = lead.grader.check.hidden and bool(public) and not any(s.problem for s in public)
        if after := self._waiting_for.get(function, ()):  # any name would really be for that one
            finding = finding._replace(mistakes=())
        return finding._replace(stood_in=lead.stood_in, elusive=elusive, after=after)

    def _marked(self, paper: _Paper, findings: Mapping[str, Diagnosis]) -> CheckResult:
        tolerance = self.hall.settings.tolerance(paper.function)
        check = mark(paper.grader, paper.run, tolerance, for_staff=self.for_staff)
        if check.passed:
            return check._replace(credited=paper.stood_in) if paper.stood_in else check
        if paper.grader.error_text:
            return check
        lead, _ = self._explained[paper.function]
        finding = findings[paper.function]
        own, shown = check.example, finding.example
        if own and shown and (own.advice, own.frames) == (shown.advice, shown.frames):
            check = check._replace(example=own._replace(advice="", frames=()))  # said once already
        return check._replace(diagnosis=finding, leads=paper is lead)


def _round(grader: CheckSpec) -> int:
    return 2 if grader.check.withheld else int(grader.check.hidden)
