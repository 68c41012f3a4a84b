"""The command line. Each command imports its work late, so that `--help` stays quick."""

import gc
import signal
import sys
from typing import Annotated, NoReturn

import typer

from engine_eval.cli import (
    ask,
    bench,
    compare,
    freshness,
    init,
    plant,
    plugins,
    quotes,
    rescore,
    resolve,
    retrieval,
    run,
    schema,
    serve,
    study,
    sweep,
)
from engine_eval.common.errors import EvalError, Exit
from engine_eval.common.text import printable

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(run.run)
app.command()(ask.ask)
app.command()(plant.plant)
app.command()(serve.serve)
app.command()(rescore.rescore)
app.command()(compare.compare)
app.command()(sweep.sweep)
app.add_typer(init.app, name="init")
app.command()(quotes.quotes)
app.command()(retrieval.retrieval)
app.command()(freshness.freshness)
app.add_typer(study.app, name="study")
app.command()(plugins.plugins)
app.command()(schema.schema)
app.command()(resolve.resolve)
app.command()(bench.bench)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"engine-eval {version('engine-eval')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Offline evaluation of software that reads private evidence and makes claims about it."""


class _Interrupted(BaseException):
    """Stands in for KeyboardInterrupt, which the option parser would turn into its own exit."""


def _interrupt(*_: object) -> NoReturn:
    # A second Ctrl-C must not cut the clean-up short.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    raise _Interrupted


def _fail(message: object, status: int) -> NoReturn:
    print(f"engine-eval: {printable(message)}", file=sys.stderr)
    sys.exit(status)


def _describe(error: OSError) -> str:
    match error.args:
        # How shutil.copytree lists the files that it could not copy.
        case [[(_, _, cause), *_]]:
            return str(cause)
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)


def main() -> None:
    """Runs the command line. Any error becomes one message and an exit status."""
    # Results are large and hold no cycles. At the usual pace, collecting takes half the time of
    # scoring one.
    gc.set_threshold(100_000)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="engine-eval")
    except EvalError as error:
        _fail(error, error.exit_code)
    except OSError as error:
        _fail(_describe(error), Exit.BAD_INPUT)
    except _Interrupted:
        _fail("interrupted", Exit.INTERRUPTED)
    except Exception:
        # Python's own status for this is 1, which would read as a verdict on the engine.
        sys.excepthook(*sys.exc_info())
        _fail("this is a fault in engine-eval itself, and no verdict", Exit.UNTRUSTED)
    finally:
        # Spares the interpreter a last walk over everything as it exits.
        gc.freeze()
