"""Where the Captures lie, and where their links lead, in the form in which URLs are compared."""

import html
import re
from collections.abc import Mapping
from functools import lru_cache

from engine_eval import Exhibit, Field, Profile, read_html_parts
from engine_eval.builtin.rules.identifiers import is_relative, joined, link_target

# A comment is matched too, so that a <base> inside one is passed over.
_BASE = re.compile(
    r"""<!--.*?(?:-->|\Z)|<base\s(?:[^<>]*?\s)?href\s*=\s*["']?([^"'\s<>]*)""", re.I | re.DOTALL
)
_MAY_HAVE_BASE = re.compile("<base", re.I)


class LinkTargets:
    """Resolves the links of the Captures in `read`, which has them by id."""

    def __init__(self, profile: Profile, read: Mapping[str, Exhibit]) -> None:
        self._folder, self._read = profile.path, read
        # By id, each Capture's own URL.
        self.urls = {
            exhibit_id: link_target(exhibit.url or "") for exhibit_id, exhibit in read.items()
        }
        self._bases = lru_cache(4096)(self._read_bases)

    def of(self, field: Field) -> str:
        """The URL that a link points to.

        A relative link is resolved against its own frame's address.
        """
        if not is_relative(field.reading):
            return link_target(field.reading)
        base = self._bases(field.exhibit_id).get(field.part or 0, self.urls[field.exhibit_id])
        return link_target(joined(base, field.reading))

    def _read_bases(self, exhibit_id: str) -> dict[int, str]:
        """By part number, the URL that relative links count from."""
        exhibit = self._read[exhibit_id]
        try:
            with open(f"{self._folder}/{exhibit.path}", "rb", buffering=0) as file:
                parts = read_html_parts(file.read(), partial=True)
        except (OSError, ValueError):
            return {}
        bases = {}
        for number, part in enumerate(parts):
            # A frame that has no address of its own, such as about:blank, takes the page's.
            url = (
                part.location
                if number and part.location and "://" in part.location
                else exhibit.url or ""
            )
            bases[number] = joined(url, _stated_base(part.text))
        return bases


def _stated_base(markup: str) -> str:
    if not _MAY_HAVE_BASE.search(markup):
        return ""
    return html.unescape(
        next((found[1] for found in _BASE.finditer(markup) if found[1] is not None), "")
    )
