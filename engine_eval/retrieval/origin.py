"""Where the sources come from."""

import os
from dataclasses import dataclass
from pathlib import Path

from engine_eval import _native
from engine_eval.common.errors import EvalError
from engine_eval.retrieval.sources import beir
from engine_eval.retrieval.sources.beir import Collection
from engine_eval.retrieval.sources.copy import Copier, keep_out_of
from engine_eval.retrieval.sources.files import HOME, MAILBOX
from engine_eval.retrieval.sources.scan import Scan
from engine_eval.retrieval.sources.suite import SuiteCorpus
from engine_eval.retrieval.sources.world import WorldSources

_CORPUS = f"{HOME}/{beir.SCOPE}/{beir.CORPUS}"
_OUR_VARIABLE = "ENGINE_EVAL_HOME"
_HOME_VARIABLES = (_OUR_VARIABLE, "PI_MEMORY_HOME", "PRJCT_HOME")


@dataclass(frozen=True)
class Origin:
    """The values of --home, --mailbox, --beir, and --variant or --suite."""

    given_home: Path | None = None
    mailbox: Path | None = None
    beir: Path | None = None
    keyed: WorldSources | SuiteCorpus | None = None
    # False to take the mailbox alone, though there be a default home.
    has_home: bool = True

    @property
    def world(self) -> WorldSources | SuiteCorpus | None:
        """The world, if the documents are a world's."""
        return None if self.suite and self.suite.folder else self.keyed

    @property
    def suite(self) -> SuiteCorpus | None:
        """The suite, if the documents are those of a suite or of a world above level 1."""
        return self.keyed if isinstance(self.keyed, SuiteCorpus) else None

    @property
    def home(self) -> Path:
        """The folder that the documents are copied from."""
        from_environment = (os.environ[name] for name in _HOME_VARIABLES if os.environ.get(name))
        default = Path(next(from_environment, "~/.prjct"))
        return (self.beir or self.given_home or default).expanduser().resolve()

    def check(self, *written: Path | None) -> None:
        """Refuses sources that are missing or that clash, and any `written` path that lies among
        them.
        """
        if self.keyed:
            if self.given_home or self.mailbox or self.beir:
                flag = "--variant" if self.world else "--suite"
                raise EvalError(
                    f"{flag} brings its own documents; leave out --home, --mailbox and --beir"
                )
            if self.suite and self.suite.folder:
                keep_out_of([self.suite.case.evidence.folder.resolve()], written)
            return
        if self.beir and (self.given_home or self.mailbox):
            raise EvalError("--beir brings its own documents; leave out --home and --mailbox")
        if not self.home.is_dir() and (self.given_home or not self.mailbox):
            raise EvalError(f"the home {self.home} is not a folder; name one with --home")
        if (
            self.mailbox
            and (self.home / MAILBOX).is_dir()
            and (self.home / MAILBOX) != self.mailbox.resolve()
        ):
            raise EvalError(
                f"{self.home / MAILBOX} and --mailbox would both be the scope '{MAILBOX}'"
            )
        keep_out_of(self._paths(), written)

    def check_corpus(self, collection: Collection, snapshot: Path, scan: Scan) -> None:
        """Refuses a snapshot that does not hold this collection's whole corpus."""
        if scan.faults:
            raise EvalError(scan.faults[0])
        copy = snapshot / _CORPUS
        if self.keyed:
            is_the_same = copy.exists() and copy.read_bytes() == self.keyed.corpus
        else:
            is_the_same = (
                copy.exists() and len(set(_native.hash_files([copy, self.home / beir.CORPUS]))) == 1
            )
        if not is_the_same:
            raise EvalError(
                f"{snapshot.parent} was not made from "
                f"{self.keyed.name if self.keyed else self.home}"
            )
        judged = set().union(*collection.grades.values())
        if not any((beir.SCOPE, name) in scan.documents for name in judged):
            raise EvalError(
                f"{self.home / beir.JUDGEMENTS}: none of its documents is in {beir.CORPUS}"
            )

    def named(self) -> list[Path]:
        """The sources that the command line gave, as absolute paths."""
        return [
            path.expanduser().resolve()
            for path in (self.beir, self.given_home, self.mailbox)
            if path
        ]

    def _paths(self) -> list[Path]:
        return [
            path.resolve()
            for path in (self.has_home and self.home, self.mailbox)
            if path and path.exists()
        ]

    def copy(self, copier: Copier) -> None:
        """Has the copier copy every source."""
        if self.keyed:
            copier.data(self.keyed.corpus, _CORPUS)
            return
        copier.origins = self._paths()
        if self.beir:
            copier.file((self.home / beir.CORPUS).resolve(), _CORPUS)
        elif self.has_home and self.home.is_dir():
            copier.home(
                self.home, is_a_tools=not (self.given_home or os.environ.get(_OUR_VARIABLE))
            )
        if self.mailbox:
            copier.mailbox(self.mailbox)
