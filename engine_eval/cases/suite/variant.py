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
    """Values for `{{ table.key }}`.

    With no tables, the suite has no variants and its files are left as they are.
    """

    def __init__(self, name: str, tables: Tables | None) -> None:
        self.name = name
        self.tables = tables

    @classmethod
    def load(cls, folder: Path, name: str) -> "Variant":
        """Reads `NAME.toml` in the folder of variants or, for `gen:N`, draws a variant from the
        number.
        """
        files = {path.stem: path for path in sorted(folder.glob("*.toml"))}
        if not files and name == "a":
            return cls(name, None)
        generator = folder.with_name("generator.toml")
        if generator.exists() and re.fullmatch(r"gen:[0-9]{1,18}", name):
            number = int(name.removeprefix("gen:"))
            vocabulary = validated(Vocabulary, read_toml(generator), generator)
            base = cls.load(folder, "a").tables or {}
            return cls(f"gen:{number}", generate(number, base, vocabulary))
        if name not in files:
            available = list(files) or ["a"]
            if generator.exists():
                available += ["gen:N", "world:N (N is a whole number)", "world:new"]
            raise EvalError(f"no variant is named '{name}'; available: {', '.join(available)}")
        return cls(name, validated(Tables, read_toml(files[name]), files[name]))

    def fill(self, text: str, source: object, *, markup: bool = False, depth: int = 0) -> str:
        """Replaces each placeholder in the text. A value may hold placeholders itself.

        `source` is the file to name in an error. With `markup`, the values are escaped for HTML.
        """
        tables = self.tables
        if tables is None:
            return text

        def value(found: re.Match[str]) -> str:
            table, key = found.groups()
            if key not in tables.get(table, {}):
                raise EvalError(f"{source}: variant {self.name} does not define {table}.{key}")
            if depth == _MAX_NESTING:
                raise EvalError(f"{source}: in variant {self.name}, {table}.{key} refers to itself")
            filled = self.fill(tables[table][key], source, depth=depth + 1)
            return html.escape(filled, quote=False).replace('"', "&quot;") if markup else filled

        return _PLACEHOLDER.sub(value, text)

    def fill_all(self, data: Any, source: object, *, markup: bool = False) -> Any:
        """Fills every string of a parsed TOML file.

        The value of a key named `html` is filled as markup.
        """
        if isinstance(data, dict):
            return {
                name: self.fill_all(item, source, markup=name == "html")
                for name, item in data.items()
            }
        if isinstance(data, list):
            return [self.fill_all(item, source) for item in data]
        return self.fill(data, source, markup=markup) if isinstance(data, str) else data
