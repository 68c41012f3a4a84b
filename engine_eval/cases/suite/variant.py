"""A variant: the names, hosts and wording that fill a suite's placeholders."""

import html
import re
from pathlib import Path
from typing import Any

from engine_eval.cases.suite.generate import Tables, Vocabulary, generate
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_toml, validated

_PLACEHOLDER = re.compile(r"\{\{\s*([\w-]+)\.([\w-]+)\s*\}\}")
_MAX_NESTING = 8


class Variant:
    def __init__(self, name: str, tables: Tables | None) -> None:
        """With no tables the suite has no variants, and its files are taken as they stand."""
        self.name = name
        self.tables = tables

    @classmethod
    def load(cls, folder: Path, name: str) -> "Variant":
        files = {path.stem: path for path in sorted(folder.glob("*.toml"))}
        if not files and name == "a":
            return cls(name, None)
        vocabulary = folder.with_name("generator.toml")
        if vocabulary.exists() and (number := re.fullmatch(r"gen:([0-9]{1,18})", name)):
            words = validated(Vocabulary, read_toml(vocabulary), vocabulary)
            return cls(f"gen:{int(number[1])}", generate(int(number[1]), cls.load(folder, "a").tables or {}, words))
        if name not in files:
            available = [*(files or ["a"]), *(["gen:N (N is a whole number)"] if vocabulary.exists() else [])]
            raise EvalError(f"no variant is named '{name}'; available: {', '.join(available)}")
        return cls(name, validated(Tables, read_toml(files[name]), files[name]))

    def fill(self, text: str, source: object, *, markup: bool = False, depth: int = 0) -> str:
        tables = self.tables
        if tables is None:
            return text

        def value(found: re.Match[str]) -> str:
            if found[2] not in tables.get(found[1], {}):
                raise EvalError(f"{source}: variant {self.name} does not define {found[1]}.{found[2]}")
            if depth == _MAX_NESTING:
                raise EvalError(f"{source}: in variant {self.name}, {found[1]}.{found[2]} refers to itself")
            filled = self.fill(tables[found[1]][found[2]], source, depth=depth + 1)
            return html.escape(filled, quote=False).replace('"', "&quot;") if markup else filled

        return _PLACEHOLDER.sub(value, text)

    def fill_all(self, data: Any, source: object) -> Any:
        """Fills every string of a parsed file. A member named `html` is markup."""
        if isinstance(data, dict):
            return {
                name: self.fill(item, source, markup=True)
                if name == "html" and isinstance(item, str)
                else self.fill_all(item, source)
                for name, item in data.items()
            }
        if isinstance(data, list):
            return [self.fill_all(item, source) for item in data]
        return self.fill(data, source) if isinstance(data, str) else data
