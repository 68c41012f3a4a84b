"""Where the sources come from."""

import os
from dataclasses import dataclass
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.retrieval.sources import beir
from engine_eval.retrieval.sources.copy import Copier, keep_out_of
from engine_eval.retrieval.sources.files import HOME, MAILBOX

_OUR_VARIABLE = "ENGINE_EVAL_HOME"
_HOME_VARIABLES = (_OUR_VARIABLE, "PI_MEMORY_HOME", "PRJCT_HOME")


@dataclass(frozen=True)
class Origin:
    """The values of --home, --mailbox and --beir."""

    given_home: Path | None = None
    mailbox: Path | None = None
    beir: Path | None = None

    @property
    def home(self) -> Path:
        """The folder that the documents are copied from."""
        from_environment = (os.environ[name] for name in _HOME_VARIABLES if os.environ.get(name))
        default = Path(next(from_environment, "~/.prjct"))
        return (self.beir or self.given_home or default).expanduser().resolve()

    def check(self, *written: Path | None) -> None:
        """Refuses sources that are missing or that clash, and any `written` path that lies among them."""
        if self.beir and (self.given_home or self.mailbox):
            raise EvalError("--beir brings its own documents; leave out --home and --mailbox")
        if not self.home.is_dir() and (self.given_home or not self.mailbox):
            raise EvalError(f"the home {self.home} is not a folder; name one with --home")
        if self.mailbox and (self.home / MAILBOX).is_dir() and (self.home / MAILBOX) != self.mailbox.resolve():
            raise EvalError(f"{self.home / MAILBOX} and --mailbox would both be the scope '{MAILBOX}'")
        keep_out_of(self._paths(), written)

    def named(self) -> list[Path]:
        """The sources that the command line gave, as absolute paths."""
        return [path.expanduser().resolve() for path in (self.beir, self.given_home, self.mailbox) if path]

    def _paths(self) -> list[Path]:
        return [path.resolve() for path in (self.home, self.mailbox) if path and path.exists()]

    def copy(self, copier: Copier) -> None:
        """Has the copier copy every source."""
        copier.origins = self._paths()
        if self.beir:
            copier.file((self.home / beir.CORPUS).resolve(), f"{HOME}/{beir.SCOPE}/{beir.CORPUS}")
        elif self.home.is_dir():
            copier.home(self.home, is_a_tools=not (self.given_home or os.environ.get(_OUR_VARIABLE)))
        if self.mailbox:
            copier.mailbox(self.mailbox)
