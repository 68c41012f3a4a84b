"""Reads transcripts in WebVTT and SubRip, in which a sentence may run over several cues."""

import html
import re
from typing import IO

from engine_eval.documents.building import TextBuilder, either
from engine_eval.documents.model import Reading
from engine_eval.documents.readers.text import text_of

_TIMING = re.compile(r"(?m)^ *([\d:]{4,12})[.,]\d{1,3} +-->.*\n?")
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,100})? ([^<>]{1,200})>|\A([A-Z][\w .'-]{1,40}): ")
_TAG = re.compile(r"</?[\w.:]{1,60}(?: [^<>]{0,200})?>")


def read_subtitles(name: str, file: IO[bytes]) -> Reading:
    """A line for each cue, at the time that it starts. Each change of speaker is named."""
    text, speaker = TextBuilder(name), None

    def introduced(voice: re.Match[str]) -> str:
        nonlocal speaker
        previous, speaker = speaker, voice[1] or voice[2]
        return either("", f"{speaker}: ", "speaker") if speaker == previous else f"{speaker}: "

    for block in re.split(r"\n[ \t]*\n", text_of(file.read())):
        if timing := _TIMING.search(block):
            words = _TAG.sub("", _VOICE.sub(introduced, block[timing.end() :]))
            text.add(html.unescape(words).strip(), f"at {timing[1]}")
        elif not block.lstrip().startswith(("WEBVTT", "STYLE", "REGION")):
            text.add(block.strip().removeprefix("NOTE").strip(), "note")
    return text.reading()
