"""Follows Word's fields, each of which has a code that is not shown and a result that is."""

from engine_eval.documents.typography import field_symbol


class Fields:
    """The fields that are open at one point of a flow of text."""

    def __init__(self) -> None:
        # The code of each so far, or None once its result has begun.
        self._codes: list[list[str] | None] = []
        self._in_code = 0

    @property
    def in_code(self) -> bool:
        """Whether text here is not shown."""
        return self._in_code > 0

    def add_code(self, text: str) -> None:
        """Takes text that is not shown."""
        if self._codes and (code := self._codes[-1]) is not None:
            code.append(text)

    def follow(self, step: str | None) -> str:
        """Takes "begin", "separate" or "end". Returns the symbol of a field that has no result."""
        if step == "begin":
            self._codes.append([])
            self._in_code += 1
        elif self._codes:
            code = self._codes.pop()
            self._in_code -= code is not None
            if step == "separate":
                self._codes.append(None)
            elif code and not self.in_code:
                return field_symbol("".join(code))
        return ""
