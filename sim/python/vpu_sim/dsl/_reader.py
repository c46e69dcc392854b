"""Reads a kernel's source into a program.

Python itself runs each simple statement, on values that record what is done to them. Only `for`, `if` and
calls of helpers are taken apart here, so that a loop's body is read once however often it runs.
"""

import ast
import inspect
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any, NoReturn

import numpy as np

from .._errors import BadInput
from .._operator_registry import DslOperator
from ._buffers import Buffer, Part, Vectors
from ._program import KernelError, Place, program
from ._values import INDEX, Index, Type, Value, addressing, as_index, maximum, minimum, result

SIMPLE_STATEMENTS = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Assert, ast.Raise, ast.Pass)
REFUSED_EXPRESSIONS = (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)
WORDS = {ast.NamedExpr: ":=", ast.FunctionDef: "def", ast.ClassDef: "class", ast.ImportFrom: "import"}
CALL, STORE = "<call>", "<store>"  # no variable can have these names


class Hooks(ast.NodeTransformer):
    """Sends every call through CALL, and whatever is stored into through STORE."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return ast.copy_location(
            ast.Call(ast.Name(CALL, ast.Load()), [node.func, *node.args], node.keywords), node
        )

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            node.value = ast.Call(ast.Name(STORE, ast.Load()), [node.value], [])
        return node


class Source:
    """A kernel's functions. Its own file is read at once, so that a later edit cannot mix two versions."""

    def __init__(self, function: FunctionType) -> None:
        self._files: dict[str, str] = {}
        self._definitions: dict[CodeType, ast.FunctionDef] = {}
        self._compiled: dict[ast.AST, CodeType] = {}
        self.function = function
        self.home = place_of(function.__code__, self.definition(function).lineno)

    def tensor_name(self, number: int) -> str:
        code = self.function.__code__
        return code.co_varnames[number] if number < code.co_argcount else f"tensor {number}"

    def definition(self, function: FunctionType) -> ast.FunctionDef:
        code = function.__code__
        if code not in self._definitions:
            found = self._find(code)
            for node in (node for statement in found.body for node in ast.walk(statement)):
                if construct := unsupported(node):
                    place = place_of(code, getattr(node, "lineno", found.lineno))
                    raise place.fault(f"a kernel cannot have {construct}")
            self._definitions[code] = ast.fix_missing_locations(Hooks().visit(found))
        return self._definitions[code]

    def _find(self, code: CodeType) -> ast.FunctionDef:
        place = place_of(code, code.co_firstlineno)
        try:
            if code.co_filename not in self._files:
                self._files[code.co_filename] = "".join(inspect.findsource(code)[0])
            for node in ast.walk(ast.parse(self._files[code.co_filename])):
                if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                    first: ast.expr | ast.stmt = node.decorator_list[0] if node.decorator_list else node
                    if first.lineno == code.co_firstlineno:
                        return node
        except (OSError, SyntaxError):
            pass
        raise place.fault(
            f"the source of {code.co_name} is not there; it needs a `def` in a file or a notebook"
        )

    def compiled(self, node: ast.stmt | ast.expr, file: str) -> CodeType:
        if node not in self._compiled:
            self._compiled[node] = (
                compile(ast.Expression(node), file, "eval")
                if isinstance(node, ast.expr)
                else compile(ast.Module([node], []), file, "exec")
            )
        return self._compiled[node]


def place_of(code: CodeType, line: int, caller: str = "") -> Place:
    return Place(f"{Path(code.co_filename).name.encode(errors='replace').decode()}:{line}", caller)


def unsupported(node: ast.AST) -> str | None:
    if isinstance(node, ast.While):
        return "`while`, since its time must be known without its data; use `for`"
    if isinstance(node, ast.For) and node.orelse:
        return "`else` after a loop"
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return "an assignment to an attribute"
    is_known = isinstance(node, (*SIMPLE_STATEMENTS, ast.For, ast.If, ast.Return))
    if isinstance(node, REFUSED_EXPRESSIONS) or (isinstance(node, ast.stmt) and not is_known):
        return f"`{WORDS.get(type(node), type(node).__name__.lower())}`"
    return None


def assigned_names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif not isinstance(node, ast.comprehension):
            yield from assigned_names(ast.iter_child_nodes(node))


def leaves(value: object) -> list[Any]:
    return [leaf for each in value for leaf in leaves(each)] if isinstance(value, tuple | list) else [value]


class FixedList(list[Any]):
    def _refuse_change(self, *_: object, **__: object) -> NoReturn:
        raise BadInput("a kernel cannot change a list in place; make a new one, as in a = [*a, item]")

    append = extend = insert = pop = remove = clear = sort = reverse = _refuse_change
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse_change


def mapped(function: Callable[[Any], Any], value: object) -> Any:
    if not isinstance(value, tuple | list):
        return function(value)
    items = [mapped(function, each) for each in value]
    return FixedList(items) if isinstance(value, list) else getattr(value, "_make", tuple)(items)


def unchangeable(value: object) -> object:
    """Python runs a loop's body once, so what it changed in place would change only once."""
    if isinstance(value, dict | set | bytearray | Iterator):
        raise BadInput(f"a kernel's variable cannot hold a {type(value).__name__}; use a tuple")
    return value


def may_keep_state(function: object) -> bool:
    stateless = (ModuleType, Number, str, tuple, FixedList, Buffer, Type, NoneType)
    return function is next or not isinstance(getattr(function, "__self__", None), stateless)


def only_buffer(target: object) -> Buffer:
    if not isinstance(target, Buffer):
        raise BadInput(f"only a buffer can be stored into, not a {type(target).__name__}; make a new one")
    return target


def is_data(value: object) -> bool:
    return isinstance(value, Value) and value.type is not INDEX


@dataclass(frozen=True, eq=False)
class Range:
    start: Index
    stop: Index
    step: int = 1

    def __iter__(self) -> Iterator[int]:
        raise BadInput("only a `for` statement can go through a range whose ends change")

    @staticmethod
    def of(*given: Any) -> "Range":
        whole = Range(0, *given) if len(given) == 1 else Range(*given)
        if not isinstance(whole.step, int) or whole.step == 0:
            raise BadInput(f"a range's step must be a fixed integer other than 0, not {whole.step}")
        return whole

    def trips(self) -> Index:
        step = self.step
        return addressing(lambda start, stop: np.maximum(-((start - stop) // step), 0), self.start, self.stop)


BUILT_INS: dict[object, Callable[..., Any]] = {range: Range.of, min: minimum, max: maximum}


class Returned(BaseException):
    """Holds the result."""


class Frame:
    """One call of a kernel or of a helper."""

    def __init__(self, source: Source, function: FunctionType, caller: str = "") -> None:
        self._source, self._function, self._caller = source, function, caller
        self._outer_loops = len(program().open_loops)
        self._gone: dict[str, str] = {}  # why each variable cannot be read

    @cached_property
    def _scope(self) -> dict[str, Any]:
        function, code = self._function, self._function.__code__
        own = {*code.co_varnames, *code.co_cellvars}
        scope = {name: value for name, value in list(function.__globals__.items()) if name not in own}
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        return (
            scope
            | {name: cell.cell_contents for name, cell in cells}
            | {CALL: self._call, STORE: only_buffer}
        )

    def run(self, arguments: Sequence[object], keywords: Mapping[str, object]) -> object:
        bound = inspect.signature(self._function, follow_wrapped=False).bind(*arguments, **keywords)
        bound.apply_defaults()
        self._scope.update(
            {name: mapped(lambda same: same, value) for name, value in bound.arguments.items()}
        )
        try:
            self._block(self._source.definition(self._function).body)
        except Returned as returned:
            return returned.args[0]
        return None

    def _call(self, function: Any, /, *arguments: Any, **keywords: Any) -> object:
        if program().open_loops and may_keep_state(function):
            raise BadInput(f"`{function.__name__}` would run once for all trips; call it before the loop")
        given = leaves([*arguments, *keywords.values()])
        if not any(isinstance(each, Value | Buffer | Part) for each in given):
            return function(*arguments, **keywords)
        if isinstance(function, np.ufunc):
            raise BadInput(f"a kernel cannot call NumPy's {function.__name__}; use the functions of dsl")
        if function is len and isinstance(arguments[0], Buffer):
            return arguments[0].shape[0]
        if function in (range, min, max):
            return BUILT_INS[function](*given, **keywords)
        helper = function.function if isinstance(function, DslOperator) else function
        if not isinstance(helper, FunctionType) or helper.__name__ == "<lambda>":
            return function(*arguments, **keywords)
        if helper.__globals__.get("__package__") == __package__:
            return helper(*arguments, **keywords)
        place = program().place
        returned = Frame(self._source, helper, place.caller or place.line).run(arguments, keywords)
        program().place = place
        return returned

    def _evaluate(self, node: ast.stmt | ast.expr) -> Any:
        return eval(self._source.compiled(node, self._function.__code__.co_filename), self._scope)

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        outer = program().place
        for statement in statements:
            place = program().place = place_of(self._function.__code__, statement.lineno, self._caller)
            try:
                self._statement(statement)
            except KernelError:
                raise
            except BadInput as error:
                raise place.fault(error) from error
            except (Exception, SystemExit) as error:
                words = f"{type(error).__name__}: {error}".removesuffix(": ")
                if isinstance(error, NameError) and error.name in self._gone:
                    words = f"`{error.name}` {self._gone[error.name]}"
                raise place.fault(words) from error
        program().place = outer

    def _statement(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.For):
            self._for(statement)
        elif isinstance(statement, ast.If):
            self._if(statement)
        elif isinstance(statement, ast.Return):
            if len(program().open_loops) > self._outer_loops:
                raise BadInput("a kernel cannot return from inside a loop, or an `if` on an index")
            raise Returned(statement.value and self._evaluate(statement.value))
        else:
            self._evaluate(statement)
            for name in set(assigned_names([statement])) & self._scope.keys():
                self._scope[name] = mapped(unchangeable, self._scope[name])

    def _bind(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self._scope[target.id] = mapped(unchangeable, value)
        elif isinstance(target, ast.Tuple | ast.List):
            for inner, each in zip(target.elts, value, strict=True):
                self._bind(inner, each)
        else:
            raise BadInput("a loop's variables must be plain names")

    def _for(self, loop: ast.For) -> None:
        over = self._evaluate(loop.iter)

        def repeat(trips: Index, item: Callable[[Index], object], *, is_if: bool = False) -> None:
            with self._looping(trips, [loop.target, *loop.body], is_if=is_if) as counter:
                self._bind(loop.target, item(counter))
                self._block(loop.body)

        if isinstance(over, range | Range):
            whole = Range(over.start, over.stop, over.step)
            repeat(whole.trips(), lambda trip: addressing(lambda n, at: at + n * over.step, trip, over.start))
        elif isinstance(over, Vectors):
            lanes = over.lanes
            trips, rest = (addressing(each, over.length, lanes) for each in (operator.floordiv, operator.mod))
            repeat(trips, lambda trip: Part(addressing(operator.mul, trip, lanes), lanes, lanes))
            if isinstance(rest, Value) or rest > 0:
                tail = Part(addressing(operator.sub, over.length, rest), rest, lanes)
                repeat(addressing(np.sign, rest), lambda _: tail, is_if=True)
        else:
            for item in over:
                program().count_operation()
                self._bind(loop.target, item)
                self._block(loop.body)

    def _if(self, branch: ast.If) -> None:
        test = self._evaluate(branch.test)
        if not isinstance(test, Value) or is_data(test):
            self._block(branch.body if test else branch.orelse)
            return
        for body, holds in ((branch.body, operator.ne), (branch.orelse, operator.eq)):
            if body:
                with self._looping(
                    addressing(lambda n, holds=holds: 1 * holds(n, 0), test), body, is_if=True
                ):
                    self._block(body)

    @contextmanager
    def _looping(self, trips: Index, body: Sequence[ast.AST], *, is_if: bool) -> Iterator[Value]:
        """Of the variables that the body sets, those with data are carried. The others live for one trip."""
        scope, place = self._scope, program().place
        carried: dict[str, Any] = {}
        passing = []
        for name in dict.fromkeys(assigned_names(body)):
            if name in scope and (held := leaves(scope[name])) and all(map(is_data, held)):
                carried[name] = mapped(variable_like, scope[name])
                continue
            passing.append(name)
            scope.pop(name, None)
            self._gone[name] = (
                f"is set inside {place}, so it lasts only for one trip there. To keep data, first give it a "
                "typed value, as in dsl.f32(0); compute an index from the loop's own, or unroll a loop "
                "over tuple(range(n))"
            )
        scope.update(carried)
        with program().looping(as_index(trips).op, is_if=is_if) as loop:
            yield Value(loop.counter, INDEX)
            for name, before in carried.items():
                after = scope.get(name)
                if not all(map(is_data, leaves(after))) or repr(after) != repr(before):
                    raise BadInput(
                        f"`{name}` must keep its type, but is {before} before this and {after} in it"
                    )
                for variable, value in zip(leaves(before), leaves(after), strict=True):
                    loop.carried[variable.op] = value.op
        for name in passing:
            scope.pop(name, None)
        scope.update(carried)


def variable_like(value: Value) -> Value:
    return result(lambda same: same, [value], value.type, value.lanes, None)
