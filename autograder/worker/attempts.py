"""Tells a real attempt at a function from a stub or a placeholder, by reading it.

A placeholder takes only sizes from its arguments, or hands one back as it came. Code that works
anything out from their values is an attempt, whether or not it runs or returns the result.
"""

import ast
import builtins
from collections import Counter
from collections.abc import Collection, Iterable
from enum import IntEnum

from .names import (
    Binding,
    Function,
    Path,
    Project,
    dotted,
    imported_name,
    parameters,
    stored_names,
)
from .statements import Statement

# These make a value from sizes alone. Those with a number also take a value to repeat, there.
_FILLERS: dict[str, int | None] = {"full": 1, "full_like": 1, "fromkeys": 1, "repeat": 0, "tile": 0}
_FILLERS |= {"broadcast_to": 0}
_FILLERS |= dict.fromkeys(
    """zeros ones empty zeros_like ones_like empty_like eye identity range arange seed default_rng
    RandomState rand randn randint randrange random random_sample integers uniform normal choice
    choices dirichlet binomial""".split()  # noqa: SIM905
)
_CONVERSIONS = set(
    """array asarray asanyarray atleast_1d atleast_2d astype copy deepcopy ravel flatten reshape
    squeeze tolist to_numpy list tuple dict float int float64 Series DataFrame enumerate zip
    """.split()  # noqa: SIM905
)
_SIZES = {"len", "shape", "size", "ndim", "dtype", "type", "isinstance"}


class _From(IntEnum):
    """Where a value comes from."""

    NOTHING = 0  # constants, sizes and chance
    POSITION = 1  # the counter of a loop
    ARGUMENT = 2  # an argument as it came, or each of its items in turn
    PART = 3  # something picked out of an argument


class _Work(Exception):
    """The function works something out, so there is no need to read on."""


class Attempts:
    def __init__(self, project: Project, graded: Collection[str]) -> None:
        self.project, self.graded = project, graded
        self._known: dict[Binding, bool] = {}

    def in_script(self, file: str) -> bool:
        """Return whether a program does more than import, raise, and define placeholders."""
        return any(
            self.in_definition(file, node)
            for node in self.project.module(file).body
            if not isinstance(node, ast.Import | ast.ImportFrom | ast.Pass | ast.Raise)
        )

    def in_definition(self, file: str, node: Binding) -> bool:
        """Return whether a statement that defines something is a real attempt at it."""
        if node not in self._known:
            self._known[node] = True  # a function that calls itself is an attempt
            self._known[node] = self._judge(file, node)
        return self._known[node]

    def behind(self, file: str, path: Path) -> list[bool]:
        """Return whether each of the student's own definitions of a name is an attempt."""
        return [
            self.in_definition(home, node)
            for home, (name, *attributes) in self.project.resolve(file, path)
            for node in (self.project.bindings(home, name) if home and not attributes else ())
            if not isinstance(node, ast.Import | ast.ImportFrom)
        ]

    def _judge(self, file: str, node: Binding) -> bool:
        match node:
            case Statement():
                return True
            case ast.ImportFrom():  # one of the student's own files is judged by what it defines
                names = [(imported_name(alias),) for alias in node.names]
                return not any(self.behind(file, name) for name in names)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                try:
                    _Body(self, file, node).read()
                except (_Work, RecursionError):
                    return True
                return False
            case ast.ClassDef():
                methods = [child for child in node.body if isinstance(child, Function)]
                return any(self.in_definition(file, method) for method in methods)
            case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.Expr(value=value):
                if isinstance(value, ast.Lambda):
                    return self.in_definition(file, value)
                if path := dotted(value):
                    return any(self.behind(file, path) or [True])
                # A call such as `cache(f)` is as much of an attempt as the function in it.
                if isinstance(value, ast.Call) and value.args and (path := dotted(value.args[0])):
                    own = self.project.bindings(file, path[0])
                    verdicts = [self.in_definition(file, b) for b in own if b is not node]
                    return any(verdicts or [True])
                return value is not None and any(type(n) is ast.Call for n in ast.walk(value))
        return True


class _Body:
    """Reads one function from top to bottom, and raises _Work at the first sign of an attempt."""

    def __init__(self, attempts: Attempts, file: str, node: Function | ast.Lambda) -> None:
        self.attempts, self.file, self.node = attempts, file, node
        self.parameters = parameters(node.args)
        self.variables = dict.fromkeys(self.parameters, _From.ARGUMENT)
        self.nodes = list(ast.walk(node))
        self.sizes = _size_names(self.nodes)
        self.loops: list[ast.AST] = []
        # Otherwise its whole job may be to print, or to check its arguments.
        self.answers = isinstance(node, ast.Lambda) or (
            isinstance(node.body[-1], ast.Raise) or any(type(n) is ast.Return for n in self.nodes)
        )

    def read(self) -> None:
        if isinstance(self.node, ast.Lambda):
            self.statement(ast.Return(self.node.body))
        else:
            self.block(self.node.body)

    def block(self, statements: Iterable[ast.AST]) -> None:
        for statement in statements:
            self.statement(statement)

    def statement(self, node: ast.AST) -> None:
        match node:
            case ast.Assert() | ast.If(body=[ast.Raise()], orelse=[]) if self.answers:
                pass  # checking the arguments is no answer yet
            case ast.Raise():
                pass
            case ast.Import() | ast.ImportFrom():
                self.variables |= dict.fromkeys(map(imported_name, node.names), _From.NOTHING)
            case ast.Return(value=value) if value:
                _work_if(self.value(value) is _From.PART or _measures_self(value))
                _work_if(_called_name(value) == "isinstance")
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                self.assignment(node)
            case ast.For() | ast.AsyncFor() | ast.While():
                if isinstance(node, ast.While):
                    self.condition(node.test)
                else:
                    self.iterate(node.target, node.iter)
                self.loops.append(node)
                self.block([*node.body, *node.orelse])
                self.loops.pop()
            case ast.If():
                self.condition(node.test)
                self.block([*node.body, *node.orelse])
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                _work_if(self.attempts.in_definition(self.file, node))
                self.variables[node.name] = _From.NOTHING
            case ast.Delete() | ast.Match() | ast.Global() | ast.Nonlocal():
                raise _Work
            case ast.expr():
                self.value(node)
            case _:
                self.block(ast.iter_child_nodes(node))

    def assignment(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> None:
        names = set(stored_names(node))
        if not node.value or (names and names <= self.sizes):
            return
        value = node.value
        if isinstance(node, ast.AugAssign):
            value = ast.BinOp(node.target, node.op, value)
        if self.loops and names:
            # A total that builds up in a loop is work. A growing list or a loop's counter isn't.
            sums = [n for n in ast.walk(value) if isinstance(n, ast.BinOp)]
            counters = _names_in(getattr(self.loops[-1], "test", ast.Pass()))
            totals = {name for n in sums if not _is_list(n.right) for name in _names_in(n)}
            _work_if(bool((names - counters) & totals))
        source = self.value(value)
        # So is one that is overwritten in a loop, by `=` in place of `+=`.
        _work_if(bool(self.loops and names & self.variables.keys()) and source > _From.POSITION)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            self.store(target, source)

    def store(self, target: ast.expr, source: _From) -> None:
        match target:
            case ast.Subscript():
                _work_if(self.value(target.slice) > _From.POSITION)
                _work_if(self.value(target.value) > _From.POSITION and source > _From.NOTHING)
                self.add_to(target.value, source)
            case ast.Tuple():
                for part in target.elts:
                    self.store(part, source)
            case ast.Attribute():
                _work_if(source > _From.NOTHING or getattr(self.node, "name", "") == "__init__")
            case _:
                self.variables |= dict.fromkeys(stored_names(target), source)

    def add_to(self, container: ast.expr, source: _From) -> None:
        for name in _names_in(container) & self.variables.keys():
            self.variables[name] = max(self.variables[name], source)

    def iterate(self, target: ast.expr, items: ast.expr) -> None:
        is_global = isinstance(items, ast.Name) and items.id not in self.variables
        self.store(target, _From.ARGUMENT if is_global else self.value(items))
        if isinstance(target, ast.Tuple) and _called_name(items) == "enumerate":
            self.store(target.elts[0], _From.POSITION)

    def condition(self, test: ast.expr) -> None:
        """Read a test. Asking whether an argument is empty or None is no work."""
        match test:
            case ast.BoolOp():
                for part in test.values:
                    self.condition(part)
            case ast.UnaryOp(op=ast.Not()):
                self.condition(test.operand)
            case ast.Compare(left=ast.Name(), comparators=[ast.Constant(value=None)]):
                pass
            case _ if not (isinstance(test, ast.Name) and test.id in self.parameters):
                self.combine([test])

    def value(self, node: ast.AST) -> _From:
        match node:
            case ast.Name():
                return self.variable(node.id)
            case ast.Call():
                return self.call(node)
            case ast.Attribute():
                source = self.value(node.value)
                return _From.PART if source and node.attr not in _SIZES else _From.NOTHING
            case ast.Subscript():
                source, index = self.value(node.value), self.value(node.slice)
                _work_if(index > _From.POSITION)
                is_copy = ast.dump(node.slice) == ast.dump(ast.Slice())
                return _From.PART if source and not is_copy else source
            case ast.BinOp():
                return self.arithmetic(node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                for loop in node.generators:
                    self.iterate(loop.target, loop.iter)
                    self.combine(loop.ifs)
                return self.value(node.value if isinstance(node, ast.DictComp) else node.elt)
            case ast.IfExp():
                self.condition(node.test)
                return self.gather([node.body, node.orelse])
            case ast.Lambda():
                _work_if(self.attempts.in_definition(self.file, node))
                return _From.NOTHING
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp() | ast.JoinedStr():
                return self.combine(ast.iter_child_nodes(node))
        return self.gather(ast.iter_child_nodes(node))

    def variable(self, name: str) -> _From:
        if name in self.sizes:
            return _From.NOTHING
        if name in self.variables:
            return self.variables[name]
        # A name that is defined nowhere is most likely an argument, misspelt.
        unknown = self.attempts.project.resolve(self.file, (name,)) == [("", (name,))]
        if unknown and not hasattr(builtins, name):
            return _From.ARGUMENT
        return _From.NOTHING

    def arithmetic(self, node: ast.BinOp) -> _From:
        if isinstance(node.op, ast.Sub) and ast.dump(node.left) == ast.dump(node.right):
            return _From.NOTHING
        for one, other in (node.left, node.right), (node.right, node.left):
            number = one.value if isinstance(one, ast.Constant) else None
            if isinstance(node.op, ast.Mult) and number == 0:
                return _From.NOTHING
            if (type(node.op), number) in [(ast.Mult, 1), (ast.Add, 0)]:
                return self.value(other)
            if isinstance(node.op, ast.Mult) and _is_list(one):
                return self.value(one)
        return self.combine([node.left, node.right])

    def call(self, node: ast.Call) -> _From:
        name, path = _called_name(node), dotted(node.func)
        inputs = [*node.args, *(keyword.value for keyword in node.keywords)]
        receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        if path and path[0] not in self.variables:
            if verdicts := self.attempts.behind(self.file, path):
                _work_if(any(verdicts) or name in self.attempts.graded)
                self.gather(inputs)
                return _From.NOTHING
            receiver = receiver if path[2:] or name not in _FILLERS.keys() | _CONVERSIONS else []
        if _is_filler(node):
            return _From.POSITION if name in ("range", "arange") else self.gather(_repeated(node))
        if name in _SIZES:
            self.gather(inputs)
            return _From.NOTHING
        if name in _CONVERSIONS:
            return self.gather([*receiver, *node.args[:1]])
        if name in ("append", "extend") and receiver and dotted(receiver[0]):
            _work_if(dotted(receiver[0])[0] in self.parameters)
            self.add_to(receiver[0], self.gather(inputs))
            return _From.NOTHING
        if name == "print" and self.answers:
            self.gather(inputs)  # a look at the arguments, since printing isn't the answer
            return _From.NOTHING
        # With no arguments to work on, a function's work is in what it calls.
        _work_if(name == "input" or not self.parameters)
        return self.combine([node.func, *inputs])

    def gather(self, nodes: Iterable[ast.AST]) -> _From:
        """Read values that are kept as they are, such as the items of a list."""
        return max(map(self.value, nodes), default=_From.NOTHING)

    def combine(self, nodes: Iterable[ast.AST]) -> _From:
        """Read values that something is worked out from."""
        _work_if(self.gather(nodes) > _From.NOTHING)
        return _From.NOTHING


def _size_names(nodes: list[ast.AST]) -> set[str]:
    """Return the variables that only say how large something is, like k in `np.ones(k) / k`."""
    sizes: list[ast.expr] = []
    for node in nodes:
        if isinstance(node, ast.Call) and _is_filler(node):
            given = [*node.args, *(keyword.value for keyword in node.keywords)]
            sizes += [value for value in given if value not in _repeated(node)]
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            sizes += [node.right] * _is_list(node.left) + [node.left] * _is_list(node.right)
    if not sizes:
        return set()
    loads = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    inside = {n for size in sizes for n in ast.walk(size)}
    divisions = [n for n in nodes if isinstance(n, ast.BinOp) and isinstance(n.op, ast.Div)]
    divisors = {n for division in divisions for n in ast.walk(division.right)}
    others = Counter(n.id for n in loads if n not in inside and n not in divisors)
    direct = {n.id for size in sizes for n in getattr(size, "elts", [size]) if type(n) is ast.Name}
    return direct | {n.id for n in loads if n in inside and not others[n.id]}


def _is_filler(call: ast.Call) -> bool:
    name = _called_name(call)
    if name in ("range", "arange") and call.args[1:]:
        return isinstance(call.args[0], ast.Constant)
    if name == "fromkeys":
        return len(call.args) > 1  # with no value, it drops repeats
    return name in _FILLERS and not _measures_self(call.func)


def _repeated(filler: ast.Call) -> list[ast.expr]:
    """Return the arguments of a call like `np.full` that are values, and not sizes."""
    at = _FILLERS[_called_name(filler)]
    named = [k.value for k in filler.keywords if k.arg in ("fill_value", "p", "weights")]
    return named + ([] if at is None else filler.args[at : at + 1])


def _measures_self(node: ast.expr) -> bool:
    """Return whether this is like `len(self.items) == 0`, which is all that some methods do."""
    match node:
        case ast.Compare(left=inner) | ast.BinOp(left=inner) | ast.UnaryOp(operand=inner):
            return _measures_self(inner)
        case ast.Call(func=ast.Name(id="len"), args=[inner]):
            return _measures_self(inner)
    return dotted(node)[:1] == ("self",) and isinstance(node, ast.Attribute)


def _called_name(node: ast.expr) -> str:
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "")


def _is_list(node: ast.expr) -> bool:
    return isinstance(node, ast.List | ast.Tuple)


def _names_in(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


def _work_if(condition: bool) -> None:
    if condition:
        raise _Work
