"""Classes by name: the package's own, or a user's `module:object`."""

import linecache
import pkgutil
import sys
from collections.abc import Mapping
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from pipeline.errors import UserError
from pipeline.settings.code import Source, Sources, find_sources

T = TypeVar("T")


class Registry(dict[str, type[T]]):
    """Looking up `module:object` imports it."""

    def __init__(self, base: type[Any], built_in: Mapping[str, type[T]]) -> None:
        super().__init__(built_in)
        self.base = base

    def __missing__(self, reference: str) -> type[T]:
        found = resolve(reference)
        if not (isinstance(found, type) and issubclass(found, self.base)):
            raise UserError(f"{reference} must be a subclass of pipeline.{self.base.__name__}")
        return found


def resolve(reference: str) -> Any:
    """The object that a user's `module:object` names."""
    if reference.partition(":")[0] not in _IMPORTER.sources:
        import_from(find_sources(reference))
    return pkgutil.resolve_name(reference)


def import_from(sources: Sources) -> None:
    """From now on, import these modules as they were read, whatever becomes of their files."""
    _IMPORTER.sources |= sources
    if sources and _IMPORTER not in sys.meta_path:
        sys.meta_path.insert(0, _IMPORTER)


class _Importer(MetaPathFinder, Loader):
    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if source := self.sources.get(name):
            inside = [str(Path(source.path).parent)] if source.is_package else None
            return spec_from_file_location(
                name, source.path, loader=self, submodule_search_locations=inside
            )
        for own, source in self.sources.items():
            if own.startswith(f"{name}."):  # a folder with no __init__.py
                depth = own.count(".") - name.count(".") - (not source.is_package)
                spec = ModuleSpec(name, None, is_package=True)
                spec.submodule_search_locations = [str(Path(source.path).parents[depth])]
                return spec
        return None

    def exec_module(self, module: ModuleType) -> None:
        path, text, _ = self.sources[module.__name__]
        linecache.cache[path] = len(text), None, text.splitlines(True), path  # for tracebacks
        exec(compile(text, path, "exec"), vars(module))


_IMPORTER = _Importer()
