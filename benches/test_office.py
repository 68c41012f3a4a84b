"""Whether documents are read truly: beside LibreOffice, which saves them, and beside pdftotext."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from engine_eval.documents.finder import Finder
from engine_eval.documents.reading import read_files
from tests.documents.office_quotes import SAVED, misjudged

SOURCES = Path(__file__).with_name("office")
SENTENCE = re.compile(r"(?<=[.!?] )[^\W\d_a-z][^.!?]{40,400}[.!?](?= |$)")


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize(
    ("source", "suffix", "features", "lost"), SAVED, ids=[f"{each[0]}-{each[1]}" for each in SAVED]
)
def test_one_document_in_each_format(tmp_path, source, suffix, features, lost):
    profile = f"-env:UserInstallation={(tmp_path.parent / 'office').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", suffix, SOURCES / source]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    reading = read_files(tmp_path, [f"{Path(source).stem}.{suffix}"])
    assert misjudged(reading.documents, features, lost) == []


def prose_sentences(path):
    """Those of eight words or more, nine in ten of which are plain words."""
    pages = subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True).stdout
    for paragraph in re.split(r"\n\n|\f", pages):
        for sentence in SENTENCE.findall(". " + " ".join(paragraph.split())):
            words = sentence.split()
            plain = sum(word.strip(".,;:()“”’").replace("-", "").isalpha() for word in words)
            if len(words) >= 8 and plain >= 0.9 * len(words):
                yield sentence


@pytest.mark.skipif(not os.environ.get("PDFS"), reason="PDFS names no folder of real PDFs")
def test_the_sentences_that_pdftotext_reads():
    folder, supported, total = Path(os.environ["PDFS"]), 0, 0
    for path in sorted(folder.glob("*.pdf")):
        quotes = [(sentence, None) for sentence in prose_sentences(path)]
        found = Finder(read_files(folder, [path.name]).documents).find(quotes)
        count = sum(each.supported for each in found)
        print(f"{path.name}: {count:,} of {len(quotes):,}")
        supported, total = supported + count, total + len(quotes)
    print(f"In all: {supported:,} of {total:,} ({supported / total:.2%})")
    assert supported >= 0.99 * total
