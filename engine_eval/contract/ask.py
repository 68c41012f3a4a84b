"""What an agent is asked, and what it replies."""

from typing import Literal

from pydantic import Field, field_validator

from engine_eval.contract.base import Model

AnswerType = Literal["name", "names", "date", "number", "identifier"]
Status = Literal["answered", "unknown", "disputed"]


class Question(Model):
    """One question about the evidence. Its fields can also be read as `question["id"]`."""

    id: str = Field(description="Names the question. It says nothing of its kind.")
    question: str = Field(description="The question, in words.")
    type: AnswerType = Field(description="What sort of answer it takes.")

    def __getitem__(self, field: str) -> str:
        value: str = self.model_dump()[field]
        return value


class Quote(Model):
    """Words from one document."""

    source: str = Field(description="The file's path in the evidence folder.")
    text: str = Field(description="The words, as the file has them.")


class AgentReply(Model):
    """The reply to one question."""

    id: str | None = Field(
        None, description="The question's id. Only a file of answers must give it."
    )
    status: Status = Field(
        description="Whether the evidence gives one answer, none, or answers that conflict."
    )
    answer: str | bool | int | float | list[str | int | float] | None = Field(
        None, description="The answer alone."
    )
    quotes: list[Quote] = Field(
        [], description="The words that show each fact that the answer needs."
    )

    @field_validator("status", mode="before")
    @classmethod
    def _in_any_case(cls, status: object) -> object:
        return status.strip().rstrip(".").lower() if isinstance(status, str) else status

    @field_validator("quotes", mode="before")
    @classmethod
    def _null_is_none(cls, quotes: object) -> object:
        return [] if quotes is None else quotes
