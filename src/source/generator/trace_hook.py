"""Records which line of a Python generator produced each line of its output.

vsmdb puts this file on PYTHONPATH as `sitecustomize`, so the generator runs unmodified, also behind a
wrapper script. At exit, one JSON object is appended to `trace.jsonl` beside this file.
"""

from __future__ import annotations

import atexit
import builtins
import functools
import io
import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow down the start of every generator.
if TYPE_CHECKING:
    import ast
    from collections.abc import Iterable, Iterator
    from types import FrameType
    from typing import Any

    Site = tuple[str, int]
    """A file name and a line number."""
    Stack = tuple[Site, ...]
    """The frames of user code, innermost first."""

HOOK_DIRECTORY = os.path.dirname(__file__)
LIBRARY_PREFIXES = ("<", HOOK_DIRECTORY, os.path.dirname(os.__file__))
GENERATED_FILE = os.environ.get("VSMDB_GENERATED_FILE")
MAX_STACK_DEPTH = 6
MAX_WRITES = 2_000_000
"""The maximum number of traced writes, which bounds memory use if a generator does not terminate."""
MIN_FRAGMENT_LENGTH = 3
"""A shorter piece of a string literal, such as `v` or `; `, does not identify a line."""
PLACEHOLDER = "\0"

writes: list[tuple[str, Stack]] = []
interned_stacks: dict[Stack, Stack] = {}


@functools.lru_cache(maxsize=None)
def is_user_file(file_name: str) -> bool:
    return not file_name.startswith(LIBRARY_PREFIXES) and "site-packages" not in file_name


def capture_stack(frame: FrameType | None) -> Stack:
    sites: list[Site] = []
    while frame is not None and len(sites) < MAX_STACK_DEPTH:
        if is_user_file(frame.f_code.co_filename):
            sites.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    stack = tuple(sites)
    return interned_stacks.setdefault(stack, stack)


class TracedStream:
    """Forwards everything to `stream`, and records each write with its call stack."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, data: str | bytes) -> int:
        count: int = self._stream.write(data)
        if len(writes) < MAX_WRITES:
            text = data if isinstance(data, str) else bytes(data).decode(errors="replace")
            writes.append((text, () if text.isspace() else capture_stack(sys._getframe(1))))
        return count

    def writelines(self, lines: Iterable[str | bytes]) -> None:
        for line in lines:
            self.write(line)

    def __enter__(self) -> TracedStream:
        self._stream.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stream.__exit__(*exception)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def trace_generated_file(path: str) -> None:
    untraced_open = io.open

    def open_traced(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        stream = untraced_open(file, mode, *arguments, **keywords)
        is_read_only = not set(mode) & set("wax+")
        if is_read_only or isinstance(file, int) or os.path.realpath(os.fsdecode(file)) != os.path.realpath(path):
            return stream
        if "w" in mode:
            writes.clear()
        return TracedStream(stream)

    builtins.open = io.open = open_traced


def split_writes() -> Iterator[tuple[str, Stack, int]]:
    """Yields each output line, the stack of the write that began its code, and the index of that write."""
    pending, first_stack, first_index = "", (), 0
    for index, (text, stack) in enumerate(writes):
        for position, piece in enumerate(text.split("\n")):
            if position > 0:
                yield pending, first_stack, first_index
                pending = ""
            if not pending.strip():
                first_stack, first_index = stack, index
            pending += piece
    if pending:
        yield pending, first_stack, first_index


def strip_comment(line: str) -> str:
    return line.partition("#")[0].strip()


class Template:
    """One line of a string literal, as the constant fragments between its placeholders."""

    def __init__(self, text: str, site: Site) -> None:
        self.fragments = strip_comment(text).split(PLACEHOLDER)
        self.longest_fragment = max((fragment.strip() for fragment in self.fragments), key=len)
        self.length = sum(map(len, self.fragments))
        self.site = site

    def matches(self, code: str) -> bool:
        if len(self.fragments) == 1:
            return code == self.fragments[0]
        first, *middle, last = self.fragments
        if not code.startswith(first):
            return False
        position = len(first)
        for fragment in middle:
            position = code.find(fragment, position)
            if position < 0:
                return False
            position += len(fragment)
        return code.endswith(last, position)


class TemplateIndex:
    """The string literals of the generator, which locate text that was built before it was written."""

    def __init__(self, file_names: Iterable[str]) -> None:
        self.by_statement_line: dict[Site, list[Template]] = {}
        self.by_prefix: dict[str, list[Template]] = {}
        for file_name in file_names:
            try:
                self.add_file(file_name)
            except (OSError, SyntaxError, ValueError, RecursionError):
                continue  # Lines from such a file keep the site of their write.

    def add_file(self, file_name: str) -> None:
        import ast

        with open(file_name, "rb") as file:
            tree = ast.parse(file.read())
        for statement in ast.walk(tree):
            is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
            if is_docstring or not isinstance(statement, ast.stmt):
                continue
            for expression in ast.iter_child_nodes(statement):
                if isinstance(expression, ast.expr):
                    self.add_expression(expression, file_name)

    def add_expression(self, expression: ast.expr, file_name: str) -> None:
        templates = [
            Template(text, (file_name, line))
            for literal, line in iter_literals(expression)
            for text in literal.split("\n")
        ]
        templates = [template for template in templates if len(template.longest_fragment) >= MIN_FRAGMENT_LENGTH]
        for line in range(expression.lineno, (expression.end_lineno or expression.lineno) + 1):
            self.by_statement_line.setdefault((file_name, line), []).extend(templates)
        for template in templates:
            prefix = template.fragments[0][:MIN_FRAGMENT_LENGTH]
            self.by_prefix.setdefault(prefix if len(prefix) == MIN_FRAGMENT_LENGTH else "", []).append(template)

    def find_site(self, code: str, stack: Stack) -> Site:
        """Returns the innermost site in `stack` with a literal that occurs in `code`.

        Falls back to the site of the only template that matches `code`, and then to `stack[0]`.
        """
        for site in stack:
            if any(template.longest_fragment in code for template in self.by_statement_line.get(site, ())):
                return site
        candidates = self.by_prefix.get(code[:MIN_FRAGMENT_LENGTH], []) + self.by_prefix.get("", [])
        sites = {template.site for template in candidates if template.matches(code)}
        return sites.pop() if len(sites) == 1 else stack[0]


def iter_literals(node: ast.AST) -> Iterator[tuple[str, int]]:
    """Yields each string literal under `node` with its line; PLACEHOLDER replaces each format field."""
    import ast
    import re

    if isinstance(node, ast.JoinedStr):
        parts = (str(part.value) if isinstance(part, ast.Constant) else PLACEHOLDER for part in node.values)
        yield "".join(parts), node.lineno
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield re.sub(r"\{[^{}\n]*\}|%[-+0-9.]*[a-zA-Z]", PLACEHOLDER, node.value), node.lineno
    elif not isinstance(node, ast.Compare):  # A string that is only compared is not output.
        for child in ast.iter_child_nodes(node):
            yield from iter_literals(child)


def save_trace(start_directory: str) -> None:
    if not writes:
        return
    import json

    module_files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    file_names = {name for name in module_files if isinstance(name, str) and is_user_file(name)}
    file_names.update(name for _, stack in writes for name, _ in stack)
    index = TemplateIndex(name for name in file_names if name.endswith(".py") or "." not in os.path.basename(name))
    file_indices: dict[str, int] = {}
    lines: list[tuple[str, int, int, bool]] = []
    previous = None
    for text, stack, write_index in split_writes():
        code = strip_comment(text)
        if code and stack:
            site = index.find_site(code, stack)
            # Lines from one write form one iteration, unless `site` is a literal outside `stack`.
            is_continuation = previous == (write_index, site) and site in stack
            lines.append((code, file_indices.setdefault(site[0], len(file_indices)), site[1], is_continuation))
            previous = (write_index, site)
    files = [os.path.normpath(os.path.join(start_directory, name)) for name in file_indices]
    with open(os.path.join(HOOK_DIRECTORY, "trace.jsonl"), "a", encoding="ascii") as file:
        file.write(json.dumps({"files": files, "lines": lines}) + "\n")


def import_shadowed_sitecustomize() -> None:
    hook = sys.modules.pop(__name__)
    sys.path[:] = [entry for entry in sys.path if entry != HOOK_DIRECTORY]
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        pass
    finally:
        sys.modules.setdefault(__name__, hook)


# An exception at exit would only be printed; the generator's output and exit status stay as they are.
atexit.register(save_trace, os.getcwd())
if GENERATED_FILE:
    trace_generated_file(GENERATED_FILE)
else:
    sys.stdout = TracedStream(sys.stdout)
import_shadowed_sitecustomize()
