"""Whether an article states one publication date."""

from html.parser import HTMLParser

_DAY = len("2000-01-01")


class _Dates(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.has_article = False
        self.days: set[str] = set()
        self._open_articles = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        date = None
        if tag == "article":
            self.has_article = True
            self._open_articles += 1
        elif tag == "meta" and "article:published_time" in (given.get("property"), given.get("name")):
            date = given.get("content")
        elif tag == "time" and self._open_articles:
            date = given.get("datetime")
        if date and date.strip():
            self.days.add(date.strip()[:_DAY])

    def handle_endtag(self, tag: str) -> None:
        if tag == "article" and self._open_articles:
            self._open_articles -= 1


def lacks_a_date(parts: list[str]) -> bool:
    for html in parts:
        dates = _Dates()
        dates.feed(html)
        if dates.has_article:
            return len(dates.days) != 1
    return False
