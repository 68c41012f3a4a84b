"""The bytes of a suite's own pages and files."""

from dataclasses import replace
from pathlib import Path

from engine_eval import _native
from engine_eval.cases.build.pdf import typeset
from engine_eval.cases.build.saved_pages import ARCHIVES, read_saved_page
from engine_eval.cases.suite.files import CommittedFile, Frame, SuitePage
from engine_eval.cases.suite.load import Suite
from engine_eval.common.errors import EvalError
from engine_eval.profile.ingest import Incoming


def planted_exhibits(suite: Suite) -> dict[str, Incoming]:
    """Each page and committed file by name. None has an id yet."""
    exhibits = {
        name: replace(
            _page(suite, name, page),
            status=page.status,
            withheld=name in suite.seed.withheld,
            source_class=suite.seed.source_classes.get(name),
        )
        for name, page in suite.contents.pages.items()
    }
    # The match rule tells pages apart by Content Hash.
    first_with: dict[bytes, str] = {}
    for name, exhibit in exhibits.items():
        other = first_with.setdefault(exhibit.data, name)
        if other != name:
            raise EvalError(
                f"{suite.folder / 'pages.toml'}: pages.{name}: it has the same bytes as {other}"
            )
    return exhibits | {name: _file(suite, file) for name, file in suite.contents.files.items()}


def file_bytes(suite: Suite, file: str) -> bytes:
    """A file with its placeholders filled. One that has none may be of any format."""
    data = suite.read(file)
    return suite.template(file).encode() if suite.variant.tables and b"{{ " in data else data


def _page(suite: Suite, name: str, page: SuitePage) -> Incoming:
    file = page.files(name)[0]
    where = f"{suite.folder / 'pages.toml'}: pages.{name}"
    if file.lower().endswith(ARCHIVES):
        saved = read_saved_page(suite.folder / file)
        return Incoming("", saved.data, url=page.url or saved.url)
    if page.url is None:
        raise EvalError(f"{where}.url: a page written in HTML needs a URL")
    frames = [Frame(file=file, url=page.url, charset=page.charset), *page.frames]
    try:
        parts = [
            (frame.url, suite.template(frame.file, markup=True), frame.charset) for frame in frames
        ]
        data = _native.write_mhtml(parts)
    except ValueError as error:
        raise EvalError(f"{where}: {error}") from error
    return Incoming("", data, url=page.url)


def _file(suite: Suite, file: CommittedFile) -> Incoming:
    data = typeset(suite.template(file.file)) if file.typeset else file_bytes(suite, file.file)
    return Incoming("", data, kind=file.kind, suffix=Path(file.name).suffix, name=file.name)
