"""Whether an article states one publication date."""

import re
from contextlib import suppress
from datetime import datetime
from html.parser import HTMLParser

_DAY = len("2000-01-01")
# A <time> may also give a duration or a time of day, and neither is a date.
_STARTS_WITH_YEAR = re.compile(r"\s*\d{4}")
_MAY_HAVE_ARTICLE = re.compile("<article", re.IGNORECASE)


class _Dates(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.has_article = False
        self.stated: set[str] = set()
        self._open_articles = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        date = None
        if tag == "article":
            self.has_article = True
            self._open_articles += 1
        elif tag == "meta" and "article:published_time" in (
            given.get("property"),
            given.get("name"),
        ):
            date = given.get("content")
        elif (
            tag == "time"
            and self._open_articles
            and _STARTS_WITH_YEAR.match(given.get("datetime") or "")
        ):
            date = given.get("datetime")
        if date and date.strip():
            self.stated.add(date.strip())

    def handle_endtag(self, tag: str) -> None:
        if tag == "article" and self._open_articles:
            self._open_articles -= 1


def lacks_a_date(parts: list[str]) -> bool:
    """Whether the first HTML part that has an `<article>` states no date, or dates
    that disagree.
    """
    for html in filter(_MAY_HAVE_ARTICLE.search, parts):
        dates = _Dates()
        # A browser takes "<![" for a comment, where some Python versions raise an error.
        dates.feed(html.replace("<![", "<!_"))
        if dates.has_article:
            return not (dates.stated and _agree(dates.stated))
    return False


def _agree(dates: set[str]) -> bool:
    """They name one day, a month or year that holds it, or one moment in different time zones."""
    days = [date[:_DAY] for date in dates]
    most_exact = max(days, key=len)
    if all(most_exact.startswith(day) for day in days):
        return True
    with suppress(ValueError):
        return len(set(map(datetime.fromisoformat, dates))) == 1
    return False
