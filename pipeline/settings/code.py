"""A user's modules, found and fingerprinted without importing them, since they import torch."""

import ast
import importlib.util
import os
import re
import symtable
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pipeline.errors import UserError
from pipeline.settings.fingerprint import fingerprint
from pipeline.settings.section import unknown

REFERENCE = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*")
"""`module:object`."""
_NOT_THE_USERS = (f"{sysconfig.get_path('stdlib')}/", f"{Path(__file__).parents[1]}/")


class Source(NamedTuple):
    """One module, as it was when it was read."""

    path: str
    text: str
    digest: str
    """Comments, docstrings and layout do not change it."""

    @property
    def is_package(self) -> bool:
        return Path(self.path).name == "__init__.py"


Sources = Mapping[str, Source]
"""By the module's full name."""


def find_sources(reference: str) -> Sources:
    """The module of `module:object`, and all of the user's own modules that it imports."""
    if not REFERENCE.fullmatch(reference):
        raise UserError(f"'{reference}' is not module:object, as in my_file:MyClass")
    module, name = reference.split(":")
    if module.endswith(".py"):
        raise UserError(f"leave out the .py: write {module.removesuffix('.py')}:{name}")
    extra = (
        Path(root).absolute() for root in os.getenv("PYTHONPATH", "").split(os.pathsep) if root
    )
    own_roots = [Path.cwd(), *(root for root in extra if not is_library(f"{root}/"))]
    roots = own_roots + _installed_root(module)
    if not _locate(module, roots):
        path = f"{module.replace('.', '/')}.py"
        raise UserError(f"there is no {path} in {Path.cwd()}, and no installed module '{module}'")
    found: dict[str, Source] = {}
    waiting = list(_with_parents(module))
    while waiting:
        own = waiting.pop()
        # Of what is installed, only the named package counts: the rest are libraries.
        library = _top(own) != _top(module) and roots[-1].name.endswith("-packages")
        if own not in found and (file := _locate(own, own_roots if library else roots)):
            found[own] = read_source(file)
            waiting += _imports(own, found[own])
    _check_defined(name, found[module])
    return found


def is_library(file: str) -> bool:
    """Whether it is part of Python, of an installed package, or of this one."""
    return "/site-packages/" in file or "/dist-packages/" in file or file.startswith(_NOT_THE_USERS)


def _top(module: str) -> str:
    return module.partition(".")[0]


def _with_parents(module: str) -> Iterator[str]:
    parts = module.split(".")
    return (".".join(parts[:count]) for count in range(1, len(parts) + 1))


def _installed_root(module: str) -> list[Path]:
    """The folder from which Python would import it. Asking for a top-level name runs no code."""
    top = _top(module)
    if top == "pipeline" or top in sys.stdlib_module_names:
        raise UserError(f"the module name '{top}' is taken; rename your file or folder")
    spec = importlib.util.find_spec(top)
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [Path(place).parent for place in places if place]


def _locate(module: str, roots: list[Path]) -> Path | None:
    if _top(module) == "pipeline" or _top(module) in sys.stdlib_module_names:
        return None
    stems = [root.joinpath(*module.split(".")) for root in roots]
    files = (file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")))
    return next((file for file in files if file.is_file()), None)


def read_source(file: Path) -> Source:
    try:
        text = importlib.util.decode_source(file.read_bytes())
        compile(text, file, "exec")
    except SyntaxError as error:
        raise UserError(f"{file}, line {error.lineno or 1}: {error.msg}") from None
    except ValueError as error:
        raise UserError(f"{file} is not Python source in UTF-8: {error}") from None
    return Source(str(file), text, fingerprint(ast.unparse(_Undocumented().visit(ast.parse(text)))))


class _Undocumented(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


def _imports(module: str, source: Source) -> Iterator[str]:
    """Whatever may be a module in its import statements, those within functions too."""
    package = module.split(".")[: None if source.is_package else -1]
    for node in ast.walk(ast.parse(source.text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = []
            if isinstance(node, ast.ImportFrom):
                start = package[: len(package) + 1 - node.level] if node.level else []
                start += filter(None, [node.module])
            for alias in node.names:
                yield from _with_parents(".".join([*start, alias.name]))


def _check_defined(name: str, source: Source) -> None:
    symbols = symtable.symtable(source.text, source.path, "exec").get_symbols()
    names = [symbol.get_name() for symbol in symbols if symbol.is_local()]
    if name not in names and "__getattr__" not in names and "import *" not in source.text:
        raise UserError(f"{source.path}: {unknown('object', name, names)}")


def strings_in(sources: Sources) -> set[str]:
    """Every string literal, among which are the names of the options that the code reads."""
    nodes = (node for source in sources.values() for node in ast.walk(ast.parse(source.text)))
    return {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
