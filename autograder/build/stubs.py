"""Makes the students' starting file from the reference: what they need, and none of the answer.

Signatures, docstrings and the fields of classes stay, with the imports, types and plain constants
that they mention. So does any statement with the comment `# given` at the end of its first line,
or on the line above it.
"""

import ast
import io
import re
import tokenize
from collections.abc import Collection, Iterator

from ..worker.names import Definition, Function, first_line

_Import = ast.Import | ast.ImportFrom
_Assignment = ast.Assign | ast.AnnAssign
_GIVEN = re.compile(r"#\s*given\s*(:.*)?$", re.IGNORECASE)
_ASKS_FOR = r"(?i:\b((keep|put|save|store|write)\s+your\b[^.]*\bin|define|fill\s+in)\s+)"
_TYPE_MAKERS = {"TypeVar", "NewType", "ParamSpec", "namedtuple", "NamedTuple", "TypedDict", "Enum"}


def stubs_of(source: str, names: Collection[str]) -> str:
    """Return the starting file for the graded `names`, such as "f", "Model" or "Model.fit"."""
    return _Stubs(re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff")), names).file()


class _Stubs:
    def __init__(self, source: str, names: Collection[str]) -> None:
        self.lines = source.split("\n")
        self.module = ast.parse(source)
        self.names = {*names, *(name.partition(".")[0] for name in names)}
        self.marked: set[int] = set()  # the lines on which given code starts
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type == tokenize.COMMENT and _GIVEN.match(token.string):
                self.marked.add(token.start[0] + token.line.lstrip().startswith("#"))
        self.binders: dict[str, list[ast.stmt]] = {}
        for node in self.module.body:
            for name in _bound(node):
                self.binders.setdefault(name, []).append(node)
        self.texts: dict[ast.stmt, str] = {}

    def file(self) -> str:
        body = self.module.body
        for node in body:
            if self.is_given(node) or _is_always_kept(node):
                self.keep(node, self.text(node))
            elif _bound(node) & self.names:
                self.keep(node, self.stub(node))
        if self.names:
            self.need("np")
            self.keep_mentioned()
        parts = [(node, self.texts[node]) for node in body if node in self.texts]
        text = self.text(body[0]) if ast.get_docstring(self.module) else ""
        previous: ast.stmt | None = None
        for node, part in parts:
            if isinstance(node, Definition) or isinstance(previous, Definition):
                gap = 3
            else:
                gap = 1 + (
                    not previous or isinstance(node, _Import) != isinstance(previous, _Import)
                )
            text, previous = text + "\n" * gap + part, node
        return text.lstrip("\n") + "\n"

    def keep(self, node: ast.stmt, text: str) -> None:
        """Put `text` in the file in place of `node`, with whatever it needs in order to run."""
        self.texts[node] = text
        for name in sorted(_free_names(ast.parse(text))):
            self.need(name)

    def need(self, name: str) -> None:
        for node in self.binders.get(name, ()):
            if node in self.texts:
                continue
            # A helper that is only mentioned is still the students' to write.
            self.keep(node, self.stub(node) if isinstance(node, Definition) else self.text(node))

    def keep_mentioned(self) -> None:
        """Add the exceptions and constants that the docstrings name, and those that are raised."""
        said = "\n".join([ast.get_docstring(self.module) or "", *self.texts.values()])
        raised = [node.exc for node in ast.walk(self.module) if isinstance(node, ast.Raise)]
        errors = {name for error in raised if error for name in _free_names(error)}
        words = set(re.findall(r"\w+", said))
        for name, nodes in self.binders.items():
            node = nodes[-1]
            if node in self.texts:
                continue
            if isinstance(node, ast.ClassDef):
                if name in words or (name in errors and node.bases):
                    self.need(name)
            elif name in words and re.fullmatch("[A-Z][A-Z_0-9]{2,}", name):
                asked = re.search(rf"{_ASKS_FOR}`?{name}\b", said)
                if isinstance(node, _Assignment) and (asked or not self.is_plain(node.value)):
                    self.keep(node, self.stub(node))
                elif not isinstance(node, Function):
                    self.need(name)

    def is_given(self, node: ast.stmt) -> bool:
        return not self.marked.isdisjoint({first_line(node), node.lineno})

    def is_plain(self, value: ast.expr | None) -> bool:
        """Return whether a value is plainly a setting or a type, and so no part of the answer."""
        match value:
            case ast.Constant(value=str(text)):
                return not re.search(r"[\\\[\](){}^$*+|]", text)  # a pattern or a format is work
            case ast.Constant() | ast.Attribute() | None:
                return True
            case ast.Name(id=name):
                sources = [n for n in self.binders.get(name, ()) if n.lineno < value.lineno]
                return all(self.is_plain(n.value) for n in sources if isinstance(n, _Assignment))
            case ast.UnaryOp():
                return self.is_plain(value.operand)
            case ast.BinOp():
                return self.is_plain(value.left) and self.is_plain(value.right)
            case ast.Tuple() | ast.List() | ast.Set():
                return all(map(self.is_plain, value.elts))
            case ast.Dict():
                return all(map(self.is_plain, [*value.keys, *value.values]))
            case ast.Call(func=ast.Name(id=maker) | ast.Attribute(attr=maker)):
                return maker in _TYPE_MAKERS
        return False

    def stub(self, node: ast.stmt) -> str:
        """Return a statement with what the students must write left out."""
        indent = self.indent(node)
        if isinstance(node, _Assignment):
            return f"{indent}{' = '.join(sorted(_bound(node)))} = None  # to be written"
        if not isinstance(node, Definition):
            return self.text(node)
        first = node.body[0]
        if self.starts_its_line(first):
            inner = self.indent(first)
            head = self.lines[first_line(node) - 1 : first_line(first) - 1]
        else:
            inner = indent + "    "
            head = [*self.lines[first_line(node) - 1 : first.lineno - 1], self.before(first)]
        parts = ["\n".join(line.rstrip() for line in head if not re.match(r"\s*(#|$)", line))]
        if ast.get_docstring(node):
            parts.append(self.text(first, inner))
        if isinstance(node, ast.ClassDef):
            parts += self.members(node, inner)
            text = "\n".join(parts if parts[1:] else [*parts, f"{inner}pass"])
            return text.replace("\n\n", "\n", 1) if parts[1:2] and parts[1][0] == "\n" else text
        given = [self.text(child) for child in _statements(node) if self.is_given(child)]
        return "\n".join([*parts, *given, f"{inner}raise NotImplementedError"])

    def members(self, node: ast.ClassDef, indent: str) -> Iterator[str]:
        """Yield a class's fields and the stubs of its methods, but not its private helpers."""
        is_enum = any(re.search("Enum|Flag", ast.unparse(base)) for base in node.bases)
        has_fields = bool(node.decorator_list or node.bases)
        docstrings = [ast.get_docstring(n) for n in ast.walk(node) if isinstance(n, Definition)]
        signatures = [ast.unparse(n.args) for n in node.body if isinstance(n, Function)]
        in_signatures = set(re.findall(r"\w+", " ".join(signatures)))
        words = in_signatures | set(re.findall(r"\w+", " ".join(filter(None, docstrings))))
        gap = "\n" if ast.get_docstring(node) else ""
        for child in node.body:
            names = _bound(child)
            if isinstance(child, Definition):
                is_graded = f"{node.name}.{child.name}" in self.names
                if self.is_given(child):
                    yield "\n" + self.text(child)
                elif is_graded or not re.match("_(?!.*__$)", child.name):
                    yield "\n" + self.stub(child)
                gap = "\n"
            elif self.is_given(child) or (
                isinstance(child, _Assignment)
                and (
                    is_enum
                    or names & in_signatures
                    or (isinstance(child, ast.AnnAssign) and has_fields and _is_field(child))
                    or (
                        self.is_plain(child.value)
                        and (isinstance(child, ast.AnnAssign) or names & words)
                    )
                )
            ):
                yield gap + self.text(child, indent)
                gap = ""

    def text(self, node: ast.stmt, indent: str = "") -> str:
        """Return a statement as it is written. Only given code keeps the comment after it."""
        lines = self.lines[first_line(node) - 1 : node.end_lineno]
        if not self.is_given(node):
            lines[-1] = lines[-1].encode()[: node.end_col_offset].decode()
        if not self.starts_its_line(node):
            lines[0] = indent + lines[0].removeprefix(self.before(node))
        return "\n".join(lines)

    def before(self, node: ast.stmt) -> str:
        return self.lines[node.lineno - 1].encode()[: node.col_offset].decode()

    def starts_its_line(self, node: ast.stmt) -> bool:
        return not self.before(node).strip()

    def indent(self, node: ast.stmt) -> str:
        return self.before(node) if self.starts_its_line(node) else ""


def _is_always_kept(node: ast.stmt) -> bool:
    """Return whether this is an import that shapes the file or its package, and is no hint."""
    return isinstance(node, ast.ImportFrom) and (node.level > 0 or node.module == "__future__")


def _is_field(node: ast.AnnAssign) -> bool:
    return "ClassVar" not in ast.unparse(node.annotation)


def _statements(node: Function) -> list[ast.stmt]:
    return node.body[bool(ast.get_docstring(node)) :]


def _bound(node: ast.AST) -> set[str]:
    """Return the names that a statement defines."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return {node.name}
        case ast.alias():
            return {node.asname or node.name.partition(".")[0]}
        case ast.Name(ctx=ast.Store()):
            return {node.id}
        case ast.Import() | ast.ImportFrom() | ast.Assign() | ast.AnnAssign() | ast.Tuple():
            return {name for child in ast.iter_child_nodes(node) for name in _bound(child)}
    if type(node).__name__ == "TypeAlias":  # new in Python 3.12
        return _bound(next(ast.iter_child_nodes(node)))
    return set()


def _free_names(code: ast.AST) -> set[str]:
    """Return the names that some code reads, other than its functions' own variables."""
    if isinstance(code, ast.Name):
        return {code.id} if isinstance(code.ctx, ast.Load) else set()
    names = {name for child in ast.iter_child_nodes(code) for name in _free_names(child)}
    if isinstance(code, Function):
        local = {n.arg for n in ast.walk(code.args) if isinstance(n, ast.arg)}
        local |= {name for n in ast.walk(code) if type(n) is ast.Name for name in _bound(n)}
        return (names - local) | _free_names(code.args)
    return names
