"""The TOML file that says how to call a service and how to read its replies."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from engine_eval.common.data import DATA
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_toml, validated

READY_MADE = DATA / "fixtures" / "services"


def _checked_expression(expression: str) -> str:
    import jmespath

    try:
        jmespath.compile(expression)
    except jmespath.exceptions.JMESPathError as error:
        raise ValueError(f"not a JMESPath expression: {str(error).splitlines()[0]}") from None
    return expression


def _in_capitals(method: object) -> object:
    return method.upper() if isinstance(method, str) else method


Expression = Annotated[str, AfterValidator(_checked_expression)] | None


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, serialize_by_alias=True)


class RequestTemplate(_Section):
    """One kind of request. A name in braces, such as {question}, is filled in as data."""

    method: Annotated[
        Literal["GET", "POST", "PUT", "PATCH", "DELETE"] | None, BeforeValidator(_in_capitals)
    ] = None
    # It follows the service's URL, unless it is a whole URL itself.
    path: str = ""
    query: dict[str, JsonValue] = {}
    body: JsonValue = Field(None, alias="json")
    form: dict[str, JsonValue] = {}


class ReplyPaths(_Section):
    """Where a reply has its parts. One that is not given is looked for under its usual names."""

    answer: Expression = None
    sources: Expression = None
    usage: Expression = None


class AskTemplate(RequestTemplate, ReplyPaths):
    """How to ask a question."""


class SearchTemplate(RequestTemplate):
    """How to search, for `retrieval`."""

    results: Expression = None


class StepTemplate(RequestTemplate):
    """How to upload a document, to see whether it is indexed, or to delete it."""

    # The form field that takes the file.
    file: str | None = None
    # What later steps call {id}.
    id: Expression = None
    # The request is repeated until this is true.
    done: Expression = None
    # Gives the cause, if the service could not do it.
    failed: Expression = None


class Description(_Section):
    """A service."""

    version: Literal[1] = 1
    url: str = ""
    headers: dict[str, str] = {}
    formats: list[str] = []
    ask: AskTemplate = Field(default_factory=AskTemplate)
    search: SearchTemplate = Field(default_factory=SearchTemplate)
    upload: StepTemplate | None = None
    wait: StepTemplate | None = None
    delete: StepTemplate | None = None


def ready_made() -> list[str]:
    """Returns the names of the descriptions that come with engine-eval."""
    return sorted(path.stem for path in READY_MADE.glob("*.toml"))


def write_description(path: Path, like: str | None) -> Path:
    """Writes a description to start from. Returns its path."""
    if like and like not in ready_made():
        raise EvalError(f"--like takes one of {', '.join(ready_made())}, not '{like}'")
    path = path if path.suffix == ".toml" else path / "service.toml"
    if path.exists():
        raise EvalError(f"{path} exists; choose a new name")
    start = READY_MADE / f"{like}.toml" if like else READY_MADE.with_name("new-service.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(start.read_bytes())
    return path


def describe_service(file: Path | None, url: str | None, headers: object = None) -> Description:
    """Returns the description in a file, or that of a plain URL. `url` and `headers`
    override it.
    """
    if file and not file.exists() and str(file) in ready_made():
        file = READY_MADE / f"{file}.toml"
    data: dict[str, Any] = read_toml(file) if file else {}
    if not isinstance(headers, Mapping | None):
        raise EvalError(
            '--param headers takes a JSON object, such as {"Authorization": "Bearer $TOKEN"}'
        )
    service = validated(Description, data, file)
    service.url = service.url if url is None else url
    service.headers |= {str(name): str(value) for name, value in (headers or {}).items()}
    if not service.url:
        raise EvalError(f'{file or "--url"}: give the address, as in url = "http://localhost:8000"')
    if bool(service.upload) != bool(service.delete) or (service.wait and not service.upload):
        raise EvalError(
            f"{file}: [upload] and [delete] go together, so that nothing is left behind"
        )
    if step := service.delete:
        if not re.search(r"\{(id|name|source)\}", step.model_dump_json()):
            raise EvalError(
                f"{file}: [delete] needs {{id}}, {{name}} or {{source}}, so that it removes only "
                "what we uploaded"
            )
        if step.body is None and not step.form:
            step.method = step.method or "DELETE"
    if service.wait and not service.wait.done:
        raise EvalError(
            f"{file}: [wait] needs `done`, an expression that is true once it is indexed"
        )
    return service
