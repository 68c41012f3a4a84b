"""The retriever behind `--retriever-url`: a search endpoint, with `indexUrl` and `deleteUrl` if they are given."""

import json
import os
from collections.abc import Sequence
from http.client import HTTPException, responses
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from engine_eval import Document, RetrieverContext

_PARAMS = {"url", "indexUrl", "deleteUrl", "headers", "abstains"}


class Endpoint:
    """A URL with {query} in it is fetched. Any other is sent JSON."""

    def __init__(self, context: RetrieverContext) -> None:
        self._params = params = context.params
        if unknown := params.keys() - _PARAMS:
            raise ValueError(f"--retriever-url takes no parameter {', '.join(sorted(unknown))}")
        self._headers = {
            name: os.path.expandvars(value) for name, value in params.get("headers", {}).items()
        }
        self._opener = build_opener(ProxyHandler({}))
        self.abstains = params.get("abstains", False)
        self.index = self._index if "indexUrl" in params else None
        self.delete = self._delete if "deleteUrl" in params else None

    def search(self, query: str, limit: int) -> Any:
        """The endpoint's reply, as JSON."""
        url = self._params["url"]
        if "{query}" in url:
            return json.loads(
                self._call(
                    url.replace("{limit}", str(limit)).replace("{query}", quote(query, safe=""))
                )
            )
        return json.loads(self._call(url, {"query": query, "limit": limit}))

    def _index(self, documents: Sequence[Document]) -> None:
        sent = [
            {"id": each.id, "title": each.title, "body": each.body, "text": each.body}
            for each in documents
        ]
        self._call(self._params["indexUrl"], {"documents": sent})

    def _delete(self, ids: Sequence[str]) -> None:
        self._call(self._params["deleteUrl"], {"ids": ids})

    def _call(self, url: str, body: object = None) -> bytes:
        data = None if body is None else json.dumps(body).encode()
        headers = {
            "Accept": "application/json",
            "Content-Type": "application/json",
            **self._headers,
        }
        # These errors may quote the address or a header, and so a key. Their text must not reach the log.
        try:
            with self._opener.open(Request(url, data, headers)) as response:
                reply: bytes = response.read()
        except HTTPError as error:
            raise HTTPError(
                "", error.code, responses.get(error.code, ""), error.headers, None
            ) from None
        except (ValueError, HTTPException) as error:
            raise ValueError(
                f"the address, a header or the reply is not valid HTTP ({type(error).__name__})"
            ) from None
        return reply
