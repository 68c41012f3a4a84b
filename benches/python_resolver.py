"""The fastest resolver that we can write in Python: `binascii`, `blake3`, and one decode for each
cited part.

It reads only `html-part` spans in flat quoted-printable files, and checks neither the Manifest's
chain nor its signature, so it does less than the native one.
"""

import json
import re
from binascii import a2b_qp
from codecs import utf_16_le_decode, utf_16_le_encode
from collections import defaultdict

from blake3 import blake3

_BOUNDARY = re.compile(rb'boundary="([^"]+)"')
_CHARSET = re.compile(rb"""<meta\s[^>]*?charset=["']?([\w-]+)""")


def resolve(profile, spans):
    with open(f"{profile}/manifest.jsonl", "rb") as file:
        entries = json.loads(b"[%s]" % file.read().rstrip().replace(b"\n", b","))
    cited = defaultdict(list)
    for place, span in enumerate(spans):
        cited[span["exhibitId"]].append(place)
    answers = [False] * len(spans)
    for entry in entries:
        if not (places := cited.get(entry["exhibitId"])):
            continue
        with open(f"{profile}/{entry['path']}", "rb", buffering=0) as file:
            data = file.read()
        content_hash = entry["contentHash"]
        if blake3(data).hexdigest() != content_hash:
            continue
        bodies, texts = _html_bodies(data), {}
        for place in places:
            span = spans[place]
            locator = span["locator"]
            part, start, end = locator["part"], 2 * locator["start"], 2 * locator["end"]
            if (text := texts.get(part)) is None:
                text = texts[part] = _utf16(bodies[part]) if 0 <= part < len(bodies) else b""
            answers[place] = (
                0 <= start < end <= len(text)
                and span["contentHash"] == content_hash
                and utf_16_le_decode(text[start:end], "surrogatepass", True)[0] == span["value"]
            )
    return answers


def _html_bodies(data):
    delimiter = b"\r\n--" + _BOUNDARY.search(data)[1]
    view, bodies = memoryview(data), []
    start = data.find(delimiter)
    while (end := data.find(delimiter, start + 1)) >= 0:
        body = data.find(b"\r\n\r\n", start, end) + 4
        if b"Content-Type: text/html" in data[start:body]:
            bodies.append(view[body:end])
        start = end
    return bodies


def _utf16(body):
    html = a2b_qp(body)
    meta = _CHARSET.search(html)
    return utf_16_le_encode(html.decode(meta[1].decode() if meta else "utf-8", "replace"))[0]
