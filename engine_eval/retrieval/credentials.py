"""Takes the keys out of a retriever's command and parameters, before a report shows them."""

import re

from engine_eval.common.text import without_credentials
from engine_eval.host.system import SystemInfo

_HIDDEN = "***"
_ADDRESS = re.compile(r"""[A-Za-z][A-Za-z0-9+.-]{0,30}://[^\s'"]+""")
_KEY_NAME = r"(?:key|token|secret|password|passwd|credentials?|authorization|cookie|headers?)"
_NAMES_A_KEY = re.compile(rf"(?i){_KEY_NAME}$")
# As in `--api-key VALUE`, `TOKEN=VALUE` and `-H 'Name: VALUE'`, quoted as a shell would have them.
_KEY_IN_COMMAND = re.compile(
    rf"(?i)({_KEY_NAME}=|(?<!\S)(?:-[\w-]*{_KEY_NAME}|(?-i:-H)) )('[^']*'|[^\s'&]+)"
)
# It names a variable, and holds no key itself.
_REFERENCE = re.compile(r"(?:(?:Bearer|Basic|Token) )?\$\{?[A-Z_]+\}?")


def without_keys(info: SystemInfo) -> SystemInfo:
    """Returns the description as a report may show it."""
    name = _KEY_IN_COMMAND.sub(rf"\1{_HIDDEN}", _without_keys_in_addresses(info.name))
    return info.model_copy(update={"name": name, "params": _shown(info.params, is_a_key=False)})


def _shown(value: object, *, is_a_key: bool) -> object:
    if isinstance(value, dict):
        return {
            name: _shown(item, is_a_key=is_a_key or bool(_NAMES_A_KEY.search(name)))
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_shown(item, is_a_key=is_a_key) for item in value]
    if is_a_key and not isinstance(value, bool):
        return value if _REFERENCE.fullmatch(str(value)) else _HIDDEN
    if not isinstance(value, str):
        return value
    # An address that stands alone may have a space or a quotation mark in it.
    return (
        without_credentials(value)
        if _ADDRESS.match(value.lstrip())
        else _without_keys_in_addresses(value)
    )


def _without_keys_in_addresses(text: str) -> str:
    return _ADDRESS.sub(lambda found: without_credentials(found[0]), text)
