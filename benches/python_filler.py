"""The filler and the MHTML writer in Python, giving the same bytes as the native ones."""

import re
from pathlib import Path

from blake3 import blake3

_WORDS = Path(__file__).resolve().parents[1] / "rust" / "core" / "src" / "filler" / "words"
_FILES = {
    "noun": "nouns",
    "adjective": "adjectives",
    "verb": "verbs",
    "adverb": "adverbs",
    "near": "prepositions",
    "the": "determiners",
    "time": "times",
    "given": "given-names",
    "family": "family-names",
    "astral": "astral",
}
_LISTS = {
    slot: (_WORDS / f"{name}.txt").read_text("utf-8").split() for slot, name in _FILES.items()
}
_SENTENCES = (_WORDS / "sentences.txt").read_text("utf-8").splitlines()
_HEADINGS = ["{adjective} {noun} and {noun}", "{verb} {the} {noun} {adverb}", "{time} {noun} tips"]
_CLOSING = "<p>This page is fictional.</p>\n</body></html>"
_MASK = 2**64 - 1
_LETTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_ESCAPED = re.compile(rb"[^\t\n -<>-~]")
_ESCAPES = {bytes([byte]): b"=%02X" % byte for byte in range(256)}


class _Patterns(dict):
    """Each pattern as a `%` template and the lists that fill it."""

    def __missing__(self, pattern):
        pieces = re.split("[{}]", pattern)
        self[pattern] = (
            "%s".join(text.replace("%", "%%") for text in pieces[::2]),
            [_LISTS[s] for s in pieces[1::2]],
        )
        return self[pattern]


_PATTERNS = _Patterns()


class _Prose:
    def __init__(self, seed):
        self.state = seed

    def next(self):
        self.state = mixed = (self.state + 0x9E3779B97F4A7C15) & _MASK
        mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 & _MASK
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB & _MASK
        return mixed ^ mixed >> 31

    def below(self, bound):
        return (self.next() >> 32) * bound >> 32

    def one_in(self, odds):
        return self.below(odds) == 0

    def pick(self, choices):
        return choices[(self.next() >> 32) * len(choices) >> 32]

    def fill(self, pattern):
        template, lists = _PATTERNS[pattern]
        return template % tuple(map(self.pick, lists))

    def capitalised(self, patterns):
        text = self.fill(self.pick(patterns))
        return text[0].upper() + text[1:] if text[0].isascii() else text

    def heading(self):
        return self.capitalised(_HEADINGS)

    def host(self):
        return self.fill("{adjective}-{noun}.example.") + self.pick(("com", "net", "org"))

    def user(self):
        name = self.fill("{given}.{noun}").encode().lower().decode()
        return f"{name}{self.below(1000)}"

    def address(self):
        return f"{self.user()}@{self.host()}"


class _Page(_Prose):
    def write(self, number, blocks):
        self.site = f"https://{self.host()}"
        url = f"{self.site}/{self.fill('{time}/{adjective}-{noun}')}-{number}"
        charset = "windows-1252" if self.one_in(12) else "UTF-8"
        is_missing = self.one_in(100)
        self.has_astral = charset == "UTF-8" and self.one_in(6)
        title = "Not found" if is_missing else self.heading()
        html = [_opening(charset, title), blocks["top"], f"<h1>{title}</h1>\n"]
        html += [self.paragraph()] if is_missing else self.body()
        html.append(blocks["body"])
        frames = []
        if not is_missing and self.one_in(10):
            inner = self.site + self.fill("/embed/{adjective}-{noun}")
            html.append(f'<iframe src="{inner}"></iframe>\n')
            frames.append(
                (
                    inner,
                    _opening(charset, self.heading())
                    + self.paragraph()
                    + self.contact()
                    + _CLOSING,
                )
            )
        html += [self.contact() for _ in range(self.below(3))]
        html += [blocks["bottom"], _CLOSING]
        return (
            url,
            404 if is_missing else 200,
            _mhtml([(url, "".join(html)), *frames], charset, title),
        )

    def body(self):
        if is_article := self.one_in(4):
            date = f"{2012 + self.below(13)}-{1 + self.below(12):02}-{1 + self.below(28):02}"
            yield f'<article>\n<p><time datetime="{date}">{date}</time></p>\n'
        for _ in range(2 + self.below(30 if self.one_in(20) else 8)):
            yield self.paragraph()
            extra = self.below(48)
            if extra == 0:
                yield (
                    f"<pre>From: {self.fill('{given} {family}')} &lt;{self.address()}&gt;\nTo: "
                    f"{self.address()}\n"
                    f"Subject: {self.heading()}\nMessage-ID: "
                    f"&lt;{self.next():016x}@{self.host()}&gt;\n</pre>\n"
                )
            elif extra <= 6:
                rest = self.fill(
                    '/images/{adjective}-{noun}.jpg" alt="{adjective} {noun}"></figure>\n'
                )
                yield f'<figure><img src="{self.site}{rest}'
            elif extra <= 12:
                items = "".join([f"<li>{self.link()}</li>\n" for _ in range(2 + self.below(3))])
                yield f"<ul>\n{items}</ul>\n"
            elif extra <= 20:
                yield f"<h2>{self.heading()}</h2>\n"
        if is_article:
            yield "</article>\n"

    def paragraph(self):
        pieces = [self.capitalised(_SENTENCES) for _ in range(1 + self.below(5))]
        if self.has_astral:
            pieces.append(self.fill("{astral}"))
        pieces.append(self.link() if self.one_in(4) else self.capitalised(_SENTENCES))
        return f"<p>{' '.join(pieces)}</p>\n"

    def link(self):
        site = self.site if self.one_in(2) else f"https://{self.host()}"
        return f'<a href="{site}{self.fill("/{time}/{verb}-{adjective}-{noun}.html")}">{self.heading()}</a>'

    def contact(self):
        lead, address = self.fill("<p>Questions on {adjective} {noun} go to "), self.address()
        if self.one_in(2):
            return f"{lead}{address}.</p>\n"
        return f'{lead}<a href="mailto:{address}">{self.fill("{given} {family}")}</a>.</p>\n'


def pages(blocks, numbers):
    made = []
    for number in numbers:
        user = _Prose(number ^ _MASK).user()
        due = {"top": "", "body": "", "bottom": ""}
        for slot, html, every, offset in blocks:
            if number % every == offset:
                due[slot] += html.replace("%USER%", user) + "\n"
        made.append(_Page(number).write(number, due))
    return made


def _opening(charset, title):
    return (
        '<!DOCTYPE html><html lang="en"><head><meta http-equiv="Content-Type" '
        f'content="text/html; charset={charset}"><title>{title}</title></head>\n<body>\n'
    )


def _mhtml(frames, charset, title):
    texts = [text.encode() for url, html in frames for text in (url, charset, html)]
    noise = blake3(b"".join([len(text).to_bytes(8, "little") + text for text in texts])).digest(
        64 + 16 * len(frames)
    )
    boundary = f"----MultipartBoundary--{''.join([_LETTERS[draw % 62] for draw in noise[:42]])}----"
    day, weekdays = noise[42] % 31, ("Sat", "Sun", "Mon", "Tue", "Wed", "Thu", "Fri")
    date = (
        f"{weekdays[day % 7]}, {day + 1} Mar 2025 "
        f"{noise[43] % 24:02}:{noise[44] % 60:02}:{noise[45] % 60:02} GMT"
    )
    head = (
        f"From: <Saved by Blink>\r\nSnapshot-Content-Location: {frames[0][0]}\r\nSubject: "
        f"{_subject(title)}\r\n"
        f"Date: {date}\r\nMIME-Version: 1.0\r\nContent-Type: "
        'multipart/related;\r\n\ttype="text/html";\r\n'
        f'\tboundary="{boundary}"\r\n\r\n'
    )
    out = [head.encode()]
    for number, (url, html) in enumerate(frames):
        frame = noise[64 + 16 * number :][:16].hex().upper()
        head = (
            f"\r\n--{boundary}\r\nContent-Type: text/html\r\nContent-ID: "
            f"<frame-{frame}@mhtml.blink>\r\n"
            f"Content-Transfer-Encoding: quoted-printable\r\nContent-Location: {url}\r\n\r\n"
        )
        out += [head.encode(), _quoted_printable(html.encode(charset, "xmlcharrefreplace"))]
    return b"".join(out) + f"\r\n--{boundary}--\r\n".encode()


def _subject(title):
    if title.isascii():
        return title
    words = [""]
    for letter in title:
        is_plain = letter.isascii() and letter.isalnum()
        words[-1] += letter if is_plain else "".join(f"={byte:02X}" for byte in letter.encode())
        if len(words[-1]) > 42:
            words.append("")
    return "\r\n ".join(f"=?utf-8?Q?{word}?=" for word in words if word)


def _quoted_printable(data):
    """`binascii.b2a_qp` breaks lines elsewhere than Chromium does."""
    lines = []
    for line in (
        _ESCAPED.sub(lambda found: _ESCAPES[found[0]], data).replace(b" \n", b"=20\n").split(b"\n")
    ):
        start = 0
        while len(line) - start > 75:
            cut = line.find(b"=", start + 73, start + 75)
            end = start + 75 if cut < 0 else cut
            lines.append(line[start:end] + b"=")
            start = end
        lines.append(line[start:])
    return b"\r\n".join(lines)
