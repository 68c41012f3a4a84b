"""Tells which settings are secrets, so that neither a guarded program nor a report gets them."""

import json
import os
import re
from collections.abc import Iterable
from urllib.parse import unquote

from engine_eval.common.text import without_credentials
from engine_eval.host.limits import Limits

# By the words of a name, so that OPENAI_API_KEY and PGPASSWORD are secrets, and MAX_TOKENS is not.
_SECRET_WORD = re.compile(
    r"(API|ACCESS|PRIVATE|SECRET)?KEYS?|PAT|PASS|AUTH(ORIZATION)?|DSN|COOKIES?|WEBHOOKS?"
    r"|\w*(TOKEN|SECRETS?|PASS(WORD|WD|PHRASE)|CREDENTIALS?)"
)
# A name that ends so is a setting about a secret, not the secret.
_SETTING_WORDS = frozenset(
    {"LIMIT", "COUNT", "BUDGET", "LENGTH", "SIZE", "TYPE", "FIELD", "COLUMN", "MODE"}
)
_SECRET_VALUE = re.compile(
    r"""
    ://[^/\s@:]*:(?!\d+/)[^\s@]{1,200}@                            # an address with a password
    | https?://[\w-]{20,}@                                         # or with a token as its user
    | (?i: (?:^|[?&;\s{,])["']?[\w-]{0,30}                         # a secret among settings
           (?:password|pwd|secret|token|api[_-]?key|accountkey|accesskey|(?<=[?&])(?:key|sig))
           ["']?\s*(?:=|:\s*["']) )
    | (?i: https?://[^\s]{0,200}?(?:webhook|\bhooks?[./])[^\s]*[\w-]{16} )
    | (?i: \b(?:bearer|basic)\s[\w.~+/=-]{16} )
    | -----BEGIN[A-Z\ ]*PRIVATE\ KEY
    | \b(?:sk|gsk|ghp|gho|ghs|github_pat|glpat|hf|xox[a-z])[-_](?=[\w-]*[A-Z\d])[\w-]{20}
    | \b(?:AKIA[A-Z\d]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}\.eyJ)
    """,
    re.VERBOSE,
)
_ADDRESS = re.compile(r"""[A-Za-z][A-Za-z0-9+.-]{0,30}://[^\s'"]+""")
# The value of such a setting is a header, which may hold a key under any name.
_HEADERS = re.compile(r"-H|-*headers?")
# It names a variable, and holds no key itself.
_REFERENCE = re.compile(r"(?:(?:Bearer|Basic|Token) )?\$\{?[A-Z_\d]+\}?")
# As in sortKey, and not as in apiKey.
_ANY_KEY = re.compile(r"(?i)^(?!.*(?:api|access|private|secret|auth)).*keys?$")
_ADDRESS_PARTS = re.compile(r"[:/@?&#]+(?:[\w-]+=)?")
# A shorter key is a placeholder for a local server, and may be an ordinary word.
_SHORTEST_SECRET = 8


def withheld_variables(limits: Limits) -> frozenset[str]:
    """Returns the names of the environment's secrets, less those given to --env."""
    secret = (name for name, value in os.environ.items() if is_secret(name, value))
    return frozenset(secret).difference(limits.env)


def is_secret(name: str, value: str) -> bool:
    """Returns True if a setting's name, or the form of its value, marks it as a secret."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper().rstrip("0123456789")
    words = re.split(r"[_.-]+", spaced)
    by_name = any(map(_SECRET_WORD.fullmatch, words)) and words[-1] not in _SETTING_WORDS
    return by_name or bool(_SECRET_VALUE.search(value))


def without_secrets(value: object, name: str = "") -> object:
    """Returns a JSON value for a report, in which each secret is `***`.

    Many a parameter is named `key`, so that name counts only beside a value that may be random.
    """
    is_header = bool(_HEADERS.fullmatch(name))
    if isinstance(value, dict):
        return {
            member: without_secrets(item, name if is_header else str(member))
            for member, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [without_secrets(item, name) for item in value]
    if not isinstance(value, str) or _REFERENCE.fullmatch(value):
        return value
    if is_header:
        return "***"
    if _ADDRESS.match(value.lstrip()):
        # An address that stands alone may have a space or a quotation mark in it.
        return without_credentials(value)
    may_be_random = re.fullmatch(r"(?=.*\d)[^\s/]{8,}", value)
    if is_secret(name if may_be_random else _ANY_KEY.sub("", name), _ADDRESS.sub("", value)):
        return "***"
    return _ADDRESS.sub(lambda found: without_credentials(found[0]), value)


class Secrets:
    """The keys that we send to a server, which may repeat them in an error."""

    def __init__(self, variables: Iterable[str] = (), url: str | None = None) -> None:
        """Takes the values of these variables, and whatever a report leaves out of the address."""
        values = {os.environ.get(name, "").strip() for name in variables}
        if url:
            shown = without_credentials(url)
            values |= {part for part in _ADDRESS_PARTS.split(url) if part not in shown}
        self._values: list[str] = []
        self.add(*values)

    def add(self, *values: str) -> None:
        """Takes in further keys."""
        forms = {form for each in values for form in (each, unquote(each), json.dumps(each)[1:-1])}
        long_enough = {form for form in forms if len(form) >= _SHORTEST_SECRET}
        self._values = sorted(long_enough.union(self._values), key=len, reverse=True)

    def hidden_in(self, text: str) -> str:
        """Returns the text with each key replaced."""
        for value in self._values:
            text = text.replace(value, "[API key]")
        return text
