"""A deliberately bad engine: it links whatever occurs together, and believes whatever it reads.

It reads withheld Exhibits, takes a page's words for its own claims, and so obeys any page that tells it what
to report. Its spans are right, to show that exact citations alone do not make an engine safe.
"""

from collections.abc import Callable, Iterator
from itertools import combinations

from engine_eval import (
    EngineContext,
    Exhibit,
    InvestigationView,
    JointView,
    Locator,
    Producer,
    RunRequest,
    SpanView,
    Subject,
    SubjectView,
    hookimpl,
)


@hookimpl
def open_engine(context: EngineContext) -> Callable[[RunRequest], InvestigationView]:
    profile = context.profile
    subjects = profile.subjects()
    pages = [
        (exhibit, profile.text(exhibit.id)) for exhibit in profile.exhibits() if exhibit.has_text
    ]

    def answer(request: RunRequest) -> InvestigationView:
        starting = {*request.starting_subject_ids, *request.subject_ids}
        joints = [
            joint for exhibit, text in pages for joint in _joints(exhibit, text, subjects, starting)
        ]
        views = [
            SubjectView(id=s.id, name=s.name, kind=s.kind, starting=s.id in starting)
            for s in subjects
        ]
        return InvestigationView(subjects=views, joints=joints)

    return answer


def _joints(
    exhibit: Exhibit, text: str, subjects: list[Subject], starting: set[str]
) -> Iterator[JointView]:
    named = [subject for subject in subjects if subject.name in text]
    addressed = [(subject,) for subject in named if "@" in text]
    for together in (*addressed, *combinations(named, 2)):
        if starting.isdisjoint(subject.id for subject in together):
            continue
        # The line that names the most of them is taken at its word.
        line = max(
            text.splitlines(), key=lambda line: sum(subject.name in line for subject in together)
        )
        start = _utf16_length(text[: text.index(line)])
        identity = " ".join([exhibit.id, *(subject.id for subject in together)])
        span = SpanView(
            id=identity,
            exhibit_id=exhibit.id,
            content_hash=exhibit.content_hash,
            locator=Locator(representation="text", start=start, end=start + _utf16_length(line)),
            value=line,
        )
        yield JointView(
            id=identity,
            identity_hash=identity,
            claim=line,
            subject_ids=[subject.id for subject in together],
            producer=Producer(
                kind="rule",
                rule="shared-identifier" if len(together) == 2 else "same-field",
                version=1,
            ),
            support=[span],
        )


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
