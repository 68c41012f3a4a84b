"""Exit statuses, and the errors that end a command with one message."""

from enum import IntEnum


class Exit(IntEnum):
    """The exit statuses of every command."""

    PASSED = 0
    FAILED = 1
    BAD_INPUT = 2
    UNTRUSTED = 3
    CRASHED = 4
    INTERRUPTED = 130


class EvalError(Exception):
    """An evaluation could not be carried out. The message names the cause."""

    exit_code: int = Exit.BAD_INPUT


class UntrustedError(EvalError):
    """The evaluator's own material is broken, so no verdict could be trusted."""

    exit_code = Exit.UNTRUSTED
