"""The retriever behind `--retriever-url` and `--service`. It runs in the guarded process."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from engine_eval.contract.hooks import RetrieverContext
from engine_eval.contract.retrieval import Document
from engine_eval.host.http_client import ServerFailure
from engine_eval.services.client import ServiceClient, evaluate_on
from engine_eval.services.description import Description, RequestTemplate

# The runner keeps the time.
_TIMEOUT = 10**6


class HTTPError(Exception):
    """The endpoint refused a request. Its words may hold a key or a document, and are left out."""


class Endpoint:
    """A search endpoint, with `indexUrl` and `deleteUrl` if they are given."""

    def __init__(self, context: RetrieverContext) -> None:
        self._params = params = context.params
        self._service = Description.model_validate(
            {
                **params.get("service", {}),
                "url": params["url"],
                "headers": params.get("headers", {}),
            }
        )
        self._client = ServiceClient(self._service, _TIMEOUT, use_proxies=False)
        self._is_down = False
        self.abstains = params.get("abstains", False)
        self.index = self._index if "indexUrl" in params else None
        self.delete = self._delete if "deleteUrl" in params else None

    def search(self, query: str, limit: int) -> Any:
        """Returns the endpoint's results. A request with no place for the query is sent JSON."""
        template = self._service.search
        if "{query}" not in self._service.url + template.model_dump_json():
            template = template.model_copy(
                update={"body": {"query": "{query}", "limit": "{limit}"}}
            )
        reply = json.loads(self._call(template, {"query": query, "limit": limit}))
        return evaluate_on(template.results, reply) if template.results else reply

    def _index(self, documents: Sequence[Document]) -> None:
        sent = [
            {"id": each.id, "title": each.title, "body": each.body, "text": each.body}
            for each in documents
        ]
        self._post(self._params["indexUrl"], {"documents": sent})

    def _delete(self, ids: Sequence[str]) -> None:
        self._post(self._params["deleteUrl"], {"ids": ids})

    def _post(self, url: str, body: object) -> None:
        self._call(RequestTemplate(path=url, json="{body}"), {"body": body})

    def _call(self, template: RequestTemplate, values: Mapping[str, Any]) -> str:
        if self._is_down:
            raise ConnectionError
        try:
            response = self._client.call(template, values)
        except ServerFailure as failure:
            # Its retries are spent, and every other request would only wait as long.
            self._is_down = failure.status is None
            if self._is_down:
                raise ConnectionError from None
            raise HTTPError(f"HTTP Error {failure.status}") from None
        if response.status >= 300:
            raise HTTPError(f"HTTP Error {response.status}")
        return response.text
