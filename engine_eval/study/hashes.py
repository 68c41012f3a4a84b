"""The names of the things that a study freezes. The ledger and the error messages both use them."""

# By name, the hash of each frozen thing.
Hashes = dict[str, str]

PLAN = "the plan"
ENVIRONMENT = "the environment"


def input_of(task: str) -> str:
    """The name of a task's `input/`."""
    return f"the input of {task}"


def oracle_of(task: str) -> str:
    """The name of a task's `oracle/`, with its truth."""
    return f"the oracle of {task}"


def files_of(table: str) -> str:
    """The name of the code of the command in this table of the plan: `arms.NAME` or `grader`."""
    return f"the files of {table}"


def changed(frozen: Hashes, current: Hashes) -> list[str]:
    """The names of the things that were changed, added or removed."""
    return [name for name in frozen | current if frozen.get(name) != current.get(name)]
