"""Optional dependencies."""

from importlib.util import find_spec

from engine_eval.common.errors import EvalError


def require(extra: str, *modules: str) -> None:
    """Refuses to go on without these modules, and says how to install the extra that
    brings them.
    """
    if missing := [module for module in modules if find_spec(module) is None]:
        raise EvalError(
            f"this needs the '{extra}' extra ({missing[0]} is missing). "
            "Install engine-eval again with it: "
            f'pip install ".[{extra}]" in a checkout, or add [{extra}] after the name of the wheel'
        )
