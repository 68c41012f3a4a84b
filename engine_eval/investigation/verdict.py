"""The one line and the exit status that an evaluation comes to."""

from engine_eval.common.errors import Exit


def verdict(
    *, untrusted: bool, gate_passed: bool, fell_short: bool, crashed: bool, require_bar: bool
) -> tuple[Exit, str]:
    """`fell_short` is whether the bar was missed for any reason but failed runs."""
    if untrusted:
        return Exit.UNTRUSTED, "the evaluation cannot be trusted"
    if not gate_passed:
        return Exit.FAILED, "gate failed"
    if fell_short and require_bar:
        return Exit.FAILED, "gate passed, bar not met"
    if crashed:
        return Exit.CRASHED, "the engine failed to answer"
    return Exit.PASSED, "gate passed, bar not met" if fell_short else "gate passed, bar met"
