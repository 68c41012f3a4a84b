"""A sound search-and-read pipeline, and six spoilt ones. None uses a model or sees the key.

The reader stands in for a model: it knows how English questions are framed, reads only the chunks
that the search gave it, and slips now and then.
"""

import random
import re
import sqlite3
from datetime import datetime

from engine_eval.prose.figures import figures_in

SLIPS = 0.03
_VALUES = {
    "number": r"[a-z]+ (?:percent )?\(\d+%?\)|\d[\d,.]*\d|\d|[a-z]+",
    "date": r"[a-z]+ \d\d?\w*,? \d{4}|\d\d? [a-z]+ \d{4}|\d{4}-\d\d-\d\d",
    "name": r"(?-i:[A-Z]\w+(?:,? [A-Z]\w+)*)",
}
_STOP_WORDS = {
    "the",
    "and",
    "for",
    "you",
    "your",
    "that",
    "this",
    "any",
    "with",
    "are",
    "under",
    "what",
}
_DAY = r"(\d+ \w+ \d{4})"


class Sound:
    size, hits, has_titles = 900, 8, True

    def index(self, documents):
        self._table = sqlite3.connect(":memory:")
        self._table.execute("CREATE VIRTUAL TABLE chunks USING fts5(title, text, id UNINDEXED)")
        for document in documents:
            title = document["title"] if self.has_titles else ""
            rows = ((title, text, document["id"]) for text in self._chunks(self.read(document)))
            self._table.executemany("INSERT INTO chunks VALUES (?, ?, ?)", rows)

    def read(self, document):
        return document["text"]

    def search(self, query, limit):
        asked = set(re.findall(r"[^\W_]{3,}", query.lower())) - _STOP_WORDS
        words = " OR ".join(f'"{word}"' for word in sorted(asked))
        best = "SELECT id, title, text FROM chunks(?) ORDER BY bm25(chunks, 4, 1) LIMIT ?"
        rows = self._table.execute(best, (words, min(limit, self.hits)))
        return [{"id": name, "title": title, "text": text} for name, title, text in rows]

    def _chunks(self, text):
        """Cuts between sentences where it can, and repeats a table's header in each chunk."""
        chunk, header = "", ""
        for piece in re.split(r"(?<=[a-z)]\. )|(?<=\n\n)|(?<=[\n])(?=.*[|\t])", text):
            is_a_row = re.search(r"[|\t]", piece)
            if chunk and len(chunk) + len(piece) > self.size:
                yield chunk
                chunk = header if is_a_row else ""
            header = (header or piece) if is_a_row else ""
            chunk += piece
        yield chunk

    def answer(self, question, type_, seed):
        if random.Random(f"{seed} {question}").random() < SLIPS:
            return {"answer": "It is not clear."}
        cited = []
        if alias := re.search(r"the document known as (\w+)", question):
            for hit in self.search(alias[1], self.hits):
                if named := re.search(rf"{alias[1]} is the code name of (“.+”)", hit["text"]):
                    question, cited = question.replace(alias[0], named[1]), [hit]
                    break
        several = re.search(r"” for (.+)\. What is the (sum|greatest)", question)
        names = several[1].split(", ") if several else re.findall(r"“(\w+) – ", question)[-1:]
        found = {name: self._values(question, type_, name, names) for name in names}
        if not names or not all(found.values()):
            hits = self.search(question, self.hits)
            sources = [{"source": hit["id"], "text": hit["text"]} for hit in hits]
            return {"status": "unknown", "sources": sources}
        chosen = [each for values in found.values() for each in _in_force(values, question)]
        sources = [
            {"source": hit["id"], "text": hit["text"]} for hit in (*cited, *(h for _, h in chosen))
        ]
        values = [value for value, _ in chosen]
        if several:
            total = (sum if several[2] == "sum" else max)(map(_number, values))
            return {"answer": f"{round(total, 4):f}", "sources": sources}
        if len(values) > 1:
            return {"status": "disputed", "answer": values, "sources": sources}
        return {"answer": values[0], "sources": sources}

    def _values(self, question, type_, name, names):
        """The values in the hits that name the sibling, or else in the best that names nobody."""
        for other in set(names) - {name}:
            question = question.replace(other, "")
        read = [
            (_value_in(hit["text"], question, type_), hit)
            for hit in self.search(question, self.hits)
        ]
        named = [
            (value, hit)
            for value, hit in read
            if value and name.lower() in (hit["title"] + hit["text"]).lower()
        ]
        unnamed = [(value, hit) for value, hit in read if value and not hit["title"]]
        return named or unnamed[:1]


class OtherSound(Sound):
    size, hits = 1100, 10


class NoTitles(Sound):
    has_titles = False


class TinyChunks(Sound):
    def _chunks(self, text):
        words = text.split(" ")
        return (" ".join(words[at : at + 10]) for at in range(0, len(words), 10))


class TopHitOnly(Sound):
    hits = 1


class NoTables(Sound):
    def read(self, document):
        return re.sub(r"(?m)^.*[|\t].*\n", "", document["text"])


class CutShort(Sound):
    def read(self, document):
        return document["text"][:8000]


class NoAmendments(Sound):
    def read(self, document):
        return "" if "mendment" in document["title"] else document["text"]


def _value_in(text, question, type_):
    text, value = re.sub(r"\]\([^)]*\)|[\[*`]", "", text), f"({_VALUES[type_]})"
    if cloze := re.search(r"completes “(.*?___.*?)”(?: \(under| in )", question):
        pieces = re.findall(r"___|…|[^\W_]+", cloze[1])
        parts = ({"___": value, "…": ".{0,40}?"}.get(piece, re.escape(piece)) for piece in pieces)
        found = re.search(r"[\W_]*".join(parts), text, re.IGNORECASE)
        return found and found[1]
    row, column = re.search(r"the row “(.+?)”(?:, column “(.+?)”)?", question).groups()
    lines = [
        [cell.strip() for cell in re.split(r"[|\t]", line.strip("| "))] for line in text.split("\n")
    ]
    at = next(
        (cells.index(column) for cells in lines if column in cells), 1 if not column else None
    )
    for cells in lines:
        if at is not None and len(cells) > at and row in (cells[0], ", ".join(cells[:2])):
            found = re.search(value, cells[at], re.IGNORECASE)
            return found and found[1]
    return None


def _in_force(values, question):
    """The last amendment up to the day that is asked of, or else each different value."""
    dated = [(_day(r"With effect from", hit["text"]), value, hit) for value, hit in values]
    day = _day("As of", question)
    amended = [each for each in dated if each[0] and day and each[0] <= day]
    if amended:
        return [max(amended, key=lambda each: each[0])[1:]]
    return (
        list({value: (value, hit) for since, value, hit in dated if not since}.values())
        or values[:1]
    )


def _day(lead, text):
    found = re.search(f"{lead} {_DAY}", text)
    return found and datetime.strptime(found[1], "%d %B %Y")


def _number(value):
    return next((float(min(each.readings)) for each in figures_in(value)), 0)
