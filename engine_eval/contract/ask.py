"""What an agent is asked, and what it replies."""

from typing import Any, Literal, get_args

from pydantic import Field, field_validator, model_validator

from engine_eval.contract.base import Model

AnswerType = Literal["name", "names", "date", "number", "identifier"]
Status = Literal["answered", "unknown", "disputed"]


class ChatMessage(Model):
    """One earlier turn of a conversation."""

    role: Literal["user", "assistant"] = Field(description="Who spoke.")
    content: str = Field(description="What they said.")


class Question(Model):
    """One question about the evidence."""

    id: str = Field(description="Names the question. It says nothing of its kind.")
    question: str = Field(description="The question, in words.")
    type: AnswerType = Field(description="What sort of answer it takes.")
    user: str | None = Field(
        None,
        description="Who asks. They may read a file only if it has no `readers`, or they are one.",
        exclude_if=lambda user: user is None,
    )
    history: list[ChatMessage] = Field(
        [], description="The conversation so far.", exclude_if=lambda history: not history
    )


class Quote(Model):
    """Words from one document."""

    source: str = Field(description="The file's path in the evidence folder.")
    text: str = Field(description="The words, as the file has them.")


class Source(Model):
    """A file that a reply rests on, with the chunk of it that the system read."""

    source: str = Field(description="The file's path, its bare name or a URL that ends in it.")
    text: str | None = Field(
        None, description="The chunk, as the system extracted it. Without one, the whole file."
    )


class AgentReply(Model):
    """The reply to one question. It has an answer, a status, or both."""

    id: str | None = Field(
        None, description="The question's id. Only a file of answers must give it."
    )
    status: Status | None = Field(
        None,
        description="Whether the evidence gives one answer, none, or answers that conflict. "
        "The text may say so.",
    )
    answer: str | bool | int | float | list[str | int | float] | None = Field(
        None, description="The answer, alone or in Markdown of any length."
    )
    quotes: list[Quote] = Field(
        [], description="The words that show each fact that the answer needs."
    )
    sources: list[Source] = Field(
        [],
        description="What marks such as [1] in the answer refer to. With no marks, all are cited.",
        exclude_if=lambda sources: not sources,
    )

    @property
    def answer_text(self) -> str:
        """The answer as text, with a line for each item of a list."""
        items = self.answer if isinstance(self.answer, list) else [self.answer]
        return "\n".join(str(item) for item in items if item is not None)

    @model_validator(mode="before")
    @classmethod
    def _with_a_known_status(cls, data: Any) -> Any:
        """Beside an answer, a status of another kind, such as a service's "ok", says nothing."""
        if not isinstance(data, dict):
            return data
        given = data.get("status")
        status = given.strip().rstrip(".").lower() if isinstance(given, str) else given
        if "answer" not in data and status is None:
            raise ValueError("it has neither an answer nor a status")
        return {
            **data,
            "status": status if status in get_args(Status) or "answer" not in data else None,
        }

    @field_validator("quotes", "sources", mode="before")
    @classmethod
    def _null_is_none(cls, items: object) -> object:
        return [] if items is None else items

    @field_validator("sources", mode="before")
    @classmethod
    def _a_name_is_a_source(cls, items: object) -> object:
        if not isinstance(items, list):
            return items
        return [{"source": item} if isinstance(item, str) else item for item in items]
