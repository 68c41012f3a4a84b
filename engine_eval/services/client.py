"""Calls a described service. Whatever is filled into a request stays data."""

import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode

from engine_eval.common.errors import EvalError
from engine_eval.host.http_client import HttpResponse, PatientClient, check_url
from engine_eval.host.variables import Secrets, is_secret
from engine_eval.services.description import Description, RequestTemplate

_VARIABLE = re.compile(r"\$(?:\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))", re.ASCII)
_NAME_IN_BRACES = re.compile(r"\{(\w+)\}")
_EITHER = re.compile(f"{_VARIABLE.pattern}|{_NAME_IN_BRACES.pattern}", re.ASCII)
_PRINTABLE = "".join(map(chr, range(32, 127)))
_HEADER_NAME = re.compile(r"[\w.-]+", re.ASCII)


def variables_of(service: Description) -> list[str]:
    """Returns the environment variables that the service's headers and addresses name."""
    steps = (service.ask, service.search, service.upload, service.wait, service.delete)
    texts = (service.url, *service.headers.values(), *(step.path for step in steps if step))
    return [found[1] or found[2] for text in texts for found in _VARIABLE.finditer(text)]


def address_of(service: Description, flag: str = "--url") -> str:
    """Returns the service's URL. Refuses a description with which no request could be made."""
    if unset := [name for name in variables_of(service) if name not in os.environ]:
        raise EvalError(f"the service's headers or address need ${unset[0]}, which is not set")
    for name, value in service.headers.items():
        filled = _fill_text(value, {}, str)
        if not (_HEADER_NAME.fullmatch(name) and filled.isascii() and filled.isprintable()):
            raise EvalError(f"the header '{name}' has a character that no header may have")
    url = _fill_text(service.url, {}, str)
    check_url(url, flag, "http://localhost:8000/" + ("ask" if flag == "--url" else "search"))
    return url


def secrets_of(service: Description) -> Secrets:
    """Returns the keys that requests to the service carry."""
    used = [name for name in variables_of(service) if is_secret(name, os.getenv(name, ""))]
    keys = [os.getenv(name, "").strip() for name in used]
    for name, value in service.headers.items():
        if is_secret(name.replace("-", "_"), value) or _VARIABLE.search(value):
            keys.append(_fill_text(value, {}, str).rpartition(" ")[2])
    secrets = Secrets(url=address_of(service))
    for key in keys:
        # A service may repeat it as in an address, or as PHP and .NET write JSON.
        secrets.add(key, quote(key, safe=""), key.replace("/", r"\/"), key.replace("+", r"\u002B"))
    return secrets


def evaluate_on(expression: str, value: Any) -> Any:
    """Returns what a JMESPath expression gives, or None if it does not fit the value."""
    import jmespath

    try:
        return jmespath.search(expression, value)
    except jmespath.exceptions.JMESPathError:
        return None


class ServiceClient:
    """Fills in a service's request templates, and sends them."""

    def __init__(
        self, service: Description, timeout: float, lanes: int = 1, *, use_proxies: bool = True
    ) -> None:
        self._service = service
        self.http = PatientClient(
            address_of(service), timeout, secrets_of(service), lanes, use_proxies=use_proxies
        )

    def close(self) -> None:
        """Drops its connections."""
        self.http.close()

    def call(
        self,
        template: RequestTemplate,
        values: Mapping[str, Any],
        files: Mapping[str, tuple[str, bytes]] | None = None,
        *,
        may_retry: bool = True,
    ) -> HttpResponse:
        """Returns the whole response. Raises `ServerFailure` if the service is down or too slow."""
        headers = {
            name: _fill_text(value, values, lambda text: quote(text, _PRINTABLE, errors="replace"))
            for name, value in self._service.headers.items()
        }
        body: dict[str, Any] = {}
        if files or template.form:
            form = {name: _as_text(_fill(each, values)) for name, each in template.form.items()}
            body = {"data": form, "files": files}
        elif template.body is not None:
            body = {"content": json.dumps(_fill(template.body, values))}
            if "content-type" not in map(str.lower, headers):
                headers["content-type"] = "application/json"
        method = template.method or ("POST" if body else "GET")
        url = self._url(template, values)
        response = self.http.send(
            method, url, headers, retries_timeouts=False, may_retry=may_retry, **body
        ).read()
        return replace(response, text=_decoded(response))

    def _url(self, template: RequestTemplate, values: Mapping[str, Any]) -> str:
        base, _, own_query = self._service.url.partition("?")
        if "://" in template.path:
            base, _, own_query = template.path.partition("?")
        elif template.path:
            path, _, more = template.path.partition("?")
            base = f"{base.rstrip('/')}/{path.lstrip('/')}"
            own_query = "&".join(filter(None, (own_query, more)))
        base, own_query = (
            _fill_text(each, values, lambda text: quote(text, safe="", errors="replace"))
            for each in (base, own_query)
        )
        pairs = {name: _as_text(_fill(each, values)) for name, each in template.query.items()}
        query = "&".join(filter(None, (own_query, urlencode(pairs, errors="replace"))))
        return f"{base}?{query}" if query else base


def _decoded(response: HttpResponse) -> str:
    """Returns the body as UTF-8 if it is that, since many a server names the wrong charset."""
    content = response.text.encode(errors="surrogateescape")
    for charset in ("utf-8-sig", *re.findall(r'(?i)charset="?([\w-]+)', response.content_type)):
        with suppress(UnicodeError, LookupError):
            return content.decode(charset)
    return response.text


def _fill(template: Any, values: Mapping[str, Any]) -> Any:
    """Fills in a JSON value. A string that is only a name in braces takes its value's own type.

    A member whose value is missing is left out.
    """
    if isinstance(template, dict):
        filled = {name: _fill(each, values) for name, each in template.items()}
        return {name: each for name, each in filled.items() if each is not None}
    if isinstance(template, list):
        return [_fill(each, values) for each in template]
    if not isinstance(template, str):
        return template
    if (whole := _NAME_IN_BRACES.fullmatch(template)) and whole[1] in values:
        return values[whole[1]]
    return _NAME_IN_BRACES.sub(lambda found: _as_text(values.get(found[1], found[0])), template)


def _fill_text(template: str, values: Mapping[str, Any], escape: Callable[[str], str]) -> str:
    """Fills in variables and values in one pass, so that neither is searched for the other."""

    def replacement(found: re.Match[str]) -> str:
        if found[3] is None:
            return os.environ[found[1] or found[2]].strip()
        return escape(_as_text(values[found[3]])) if found[3] in values else found[0]

    return _EITHER.sub(replacement, template)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
