"""Runs a call that may never return."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def in_background(
    call: Callable[[], Result], outcome: Future[Result] | None = None
) -> Future[Result]:
    """Unlike a pool's thread, this one does not keep the command from exiting.

    A caller that gives its own `outcome` can wait for it even if this call is interrupted.
    """
    future = outcome or Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
