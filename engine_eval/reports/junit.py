"""Writes a report's tests as JUnit XML."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from engine_eval.common.files import write_text
from engine_eval.common.folder import private_files
from engine_eval.common.text import printable

Ending = Literal["passed", "failure", "error", "skipped"]


@dataclass(frozen=True)
class JunitCase:
    """One test. The message is shown unless it passed."""

    group: str
    name: str
    ending: Ending
    message: str = ""


def write_junit(kind: str, cases: Iterable[JunitCase], path: Path) -> None:
    """Writes one test suite, named after the kind of report."""
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", name=f"engine-eval {kind}")
    endings: Counter[Ending] = Counter()
    for case in cases:
        endings[case.ending] += 1
        element = ElementTree.SubElement(
            suite, "testcase", classname=printable(case.group), name=printable(case.name)
        )
        if case.ending != "passed":
            ElementTree.SubElement(element, case.ending, message=printable(case.message))
    suite.set("tests", str(endings.total()))
    suite.set("failures", str(endings["failure"]))
    suite.set("errors", str(endings["error"]))
    suite.set("skipped", str(endings["skipped"]))
    ElementTree.indent(suites)
    text = ElementTree.tostring(suites, "unicode")
    # Its names and messages may quote a user's documents.
    with private_files():
        write_text(path, f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n')


def remove_junit(path: Path) -> None:
    """Removes our earlier file, so that a command that stops early leaves no pass behind.

    Any other is left alone.
    """
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(300)
        if b"<testsuite " in start and b'name="engine-eval ' in start:
            path.unlink()
