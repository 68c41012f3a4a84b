"""What a Markdown note's front matter says about it."""

import re

import yaml

from engine_eval.common.errors import EvalError
from engine_eval.common.files import by_field_name, validated
from engine_eval.documents.building import title_or_name
from engine_eval.documents.readers.text import FRONT_MATTER, leading_heading
from engine_eval.retrieval.sources.record import SourceRecord

_FIELDS = ("id", "title", "observed_at", "revision", "valid_from", "valid_to", "excluded")
# These decide whether a note may be returned, so the user must hear of one that cannot be read.
_GUARDING_FIELDS = ("valid_from", "valid_to", "excluded")
_MAX_YAML = 2**16
# Each property starts on a line that is neither indented nor an item of a list.
_PROPERTY_START = re.compile(r"(?m)^(?=[^\s-])")
# However broken the YAML around it is.
_EXCLUDED = re.compile(
    r"""(?im)(?:^|[{,])[ \t-]*["']?excluded["']?[ \t]*[:=]\s*["']?(?:true|yes|on|1|t|y)\b"""
)


def read_note(text: str, file: str) -> tuple[SourceRecord, list[EvalError]]:
    """The note, and a fault for each field that limits it and cannot be read.

    Its fields are taken out of the front matter. The other properties, and whatever is not valid,
    stay in its body.
    """
    found = FRONT_MATTER.match(text)
    matter = (found and found[1]) or ""
    whole = _loaded(matter)
    fields: dict[str, object] = {}
    faults, kept = [], []
    for name, value, source in _properties(matter, whole):
        if name in _FIELDS:
            try:
                fields |= _field(name, value, file)
                continue
            except EvalError as error:
                if name in _GUARDING_FIELDS:
                    outcome = (
                        "the note is excluded"
                        if name == "excluded"
                        else "the note is read without it"
                    )
                    faults.append(EvalError(f"{error}; {outcome}"))
                if name == "excluded":
                    fields["excluded"] = True
        kept.append(source)
    if not isinstance(whole, dict) and _EXCLUDED.search(matter):
        fields["excluded"] = True
    # Two rules with prose between them are not front matter.
    if found and (fields or ":" in matter or not matter.strip()):
        rest = text[found.end() :]
        body = "".join(kept) + rest
    else:
        rest = body = text
    fields.setdefault("title", title_or_name(leading_heading(rest), file))
    return SourceRecord().model_copy(update=fields | {"body": body}), faults


def _properties(matter: str, whole: object) -> list[tuple[str, object, str]]:
    """The name, value and source of each. The value is None if it is not valid YAML."""
    sources = list(filter(None, _PROPERTY_START.split(matter)))
    stated = _respelt(whole) if isinstance(whole, dict) else None
    properties: list[tuple[str, object, str]] = []
    for source in sources:
        key, colon, _ = source.partition(":")
        name = next(iter(by_field_name({key: source}, _FIELDS))) if colon else ""
        if name not in _FIELDS or (stated is not None and name not in stated):
            properties.append(("", None, source))
        elif stated is not None:
            properties.append((name, stated[name], source))
        elif isinstance(alone := _loaded(source), dict):
            properties.append((name, _respelt(alone).get(name, ""), source))
        else:
            properties.append((name, None, source))
    # Valid YAML may also be indented as a whole, or written in braces.
    seen = {name for name, _, _ in properties}
    return properties + [
        (name, value, "") for name, value in (stated or {}).items() if name not in seen
    ]


def _respelt(stated: dict[str, object]) -> dict[str, object]:
    named = by_field_name(stated, _FIELDS)
    return {name: value for name, value in named.items() if name in _FIELDS and value != "null"}


def _field(name: str, value: object, file: str) -> dict[str, object]:
    if not isinstance(value, str):
        raise EvalError(f"{file}: {name}: it is not a single value in valid YAML")
    return validated(SourceRecord, {name: value}, file).model_dump(exclude_unset=True)


def _loaded(source: str) -> object:
    """None if it is not valid.

    Every value is read as text, so that an id such as 007 or no stays as it was typed.
    """
    try:
        return yaml.load(source, yaml.BaseLoader) if 0 < len(source) <= _MAX_YAML else None
    except (yaml.YAMLError, RecursionError):
        return None
