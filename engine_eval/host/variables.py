"""Which of the user's environment variables are kept from a guarded program."""

import os
import re

from engine_eval.host.limits import Limits

# By the words of a name, so that OPENAI_API_KEY and PGPASSWORD are secrets, and MAX_TOKENS and KEYBOARD are not.
_SECRET_WORD = re.compile(
    r"(API|ACCESS|PRIVATE|SECRET)?KEYS?|PAT|PASS|AUTH|DSN|\w*(TOKEN|SECRETS?|PASS(WORD|WD|PHRASE)|CREDENTIALS?)"
)
# A name that ends so is a setting about a secret, not the secret.
_SETTING_WORDS = frozenset(
    {"LIMIT", "COUNT", "BUDGET", "LENGTH", "SIZE", "TYPE", "FIELD", "COLUMN", "MODE"}
)


def withheld_variables(limits: Limits) -> frozenset[str]:
    """The names that mark secrets, less those given to --env. A program that may reach a server may need its key."""
    if limits.allow_connect:
        return frozenset()
    return frozenset(filter(_marks_a_secret, os.environ)).difference(limits.env)


def _marks_a_secret(name: str) -> bool:
    words = re.split(
        r"[_.-]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper().rstrip("0123456789")
    )
    return any(map(_SECRET_WORD.fullmatch, words)) and words[-1] not in _SETTING_WORDS
