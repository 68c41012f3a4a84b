"""Reads the files that users hand us, with errors that name the file and the cause."""

import io
import json
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from engine_eval.common.disk import replace_file
from engine_eval.common.errors import EvalError

if TYPE_CHECKING:
    from pydantic import ValidationError

T = TypeVar("T")

MAX_BYTES = 512 * 2**20
_PROBLEMS_SHOWN = 3


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """A file's bytes. One that is larger than `limit` is refused unread."""
    try:
        if path.stat().st_size > limit:
            raise EvalError(f"{path}: larger than the limit of {limit // 2**20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise EvalError(f"{path}: {error.strerror}") from error


def read_text(path: Path) -> str:
    """A UTF-8 file's text, without any byte order mark."""
    try:
        # Any line end reads as "\n".
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise EvalError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error


def read_json(path: Path) -> Any:
    """A JSON file's value."""
    try:
        return json.loads(read_text(path))
    except ValueError as error:
        raise EvalError(f"{path}: not valid JSON: {error}") from error
    except RecursionError as error:
        raise EvalError(f"{path}: nested too deeply") from error


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file's top table."""
    try:
        return tomllib.loads(read_text(path))
    except ValueError as error:
        raise EvalError(f"{path}: not valid TOML: {error}") from error
    except RecursionError as error:
        raise EvalError(f"{path}: nested too deeply") from error


def validated(shape: type[T], data: object, source: object) -> T:
    """`data` as a `shape`, or an error that names `source` and the field."""
    from pydantic import BaseModel, TypeAdapter, ValidationError

    try:
        if isinstance(shape, type) and issubclass(shape, BaseModel):
            return shape.model_validate(data)
        return TypeAdapter(shape).validate_python(data)
    except ValidationError as error:
        raise EvalError(f"{source}: {describe(error)}") from error


def by_field_name(given: Any, names: Iterable[str]) -> Any:
    """Respells the members of a mapping as `names`, whatever their case and separators.

    A blank one is left out.
    """

    def bare(name: object) -> str:
        return "".join(filter(str.isalnum, str(name))).lower()

    if not isinstance(given, dict):
        return given
    known = {bare(name): name for name in names}
    respelt = ((known.get(bare(name), name), value) for name, value in given.items())
    return {
        name: value
        for name, value in respelt
        if value is not None and (value != "" or name in ("body", "text"))
    }


def describe(error: "ValidationError") -> str:
    """One line on a failed validation. It quotes no value, because a value may be private."""
    problems = []
    for problem in error.errors(include_input=False, include_url=False)[:_PROBLEMS_SHOWN]:
        where = "".join(
            f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"]
        )
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            message = "unknown field"
        problems.append(f"{where.lstrip('.')}: {message}" if where else message)
    if error.error_count() > _PROBLEMS_SHOWN:
        problems.append(f"and {error.error_count() - _PROBLEMS_SHOWN} more")
    return "; ".join(problems)


def write_text(path: Path, text: str) -> None:
    """Replaces the file whole, and durably."""
    replace_file(path, text.encode(errors="backslashreplace"))


def write_json(path: Path, data: object, *, indent: int | None = 2) -> None:
    """Replaces the file whole with `data` as JSON."""
    write_text(path, json.dumps(data, indent=indent, ensure_ascii=False) + "\n")
