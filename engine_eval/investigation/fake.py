"""The key-backed fake: the results that a perfect engine would give, looked up in the key."""

from typing import Any

from engine_eval.cases.resolved_key import KeyedGap, KeyedJoint, ResolvedKey, counts_in_recall
from engine_eval.contract.models import RunRequest, SpanView
from engine_eval.profile.reader import passage_of

_FOLLOW_DEPTH = 2


def fake_results(answer_key: ResolvedKey) -> dict[str, dict[str, Any]]:
    """By run, the perfect result as JSON."""
    return {run: _result(answer_key, run) for run in answer_key.runs}


def _result(answer_key: ResolvedKey, run: str) -> dict[str, Any]:
    record, key = answer_key.record, answer_key.runs[run]
    request = record.requests[run]
    subjects = _subjects(answer_key)
    rows = [
        row
        for row in key.joints
        if counts_in_recall(row.reach, answer_key.track) or row.is_notes_own
    ]
    named = [subject for row in rows for subject in row.subjects] + [
        s for gap in key.gaps for s in gap.about
    ]
    starting = [*request.starting_subject_ids, *request.subject_ids]
    shown = {
        name: subject
        for name, subject in subjects.items()
        if name in named or subject["id"] in starting
    }
    for subject in shown.values():
        subject["starting"] = subject["id"] in starting
    for row in rows:
        for span in answer_key.marks.held_once:
            if any(page.exhibit_id == span.exhibit_id for page in row.pages.values()):
                held = {**_json(span), "holders": {"count": 1, "of": _read(answer_key)}}
                shown[row.subjects[0]].setdefault("waiting", []).append(held)
    not_read = [
        {"kind": kind, "reason": "kind-not-read", "count": n} for kind, n in record.not_read.items()
    ]
    return {
        "run": {
            "parameters": {"followDepth": _FOLLOW_DEPTH},
            "counts": {
                "total": record.exhibits,
                "read": _read(answer_key),
                "withheld": len(record.withheld),
                "notRead": not_read,
            },
        },
        "subjects": list(shown.values()),
        "joints": [_joint(answer_key, row, request, subjects) for row in rows],
        "gaps": [_gap(answer_key, gap) for gap in key.gaps],
        "withheld": [
            {"exhibitId": exhibit.exhibit_id, "name": exhibit.name} for exhibit in record.withheld
        ],
    }


def _read(answer_key: ResolvedKey) -> int:
    return answer_key.marks.eligible_exhibits - sum(answer_key.record.not_read.values())


def _subjects(answer_key: ResolvedKey) -> dict[str, dict[str, Any]]:
    pages = answer_key.record.pages
    subjects: dict[str, dict[str, Any]] = {
        page.exhibit_id: {
            "id": page.exhibit_id,
            "name": page.name,
            "kind": "document",
            "boundExhibitId": page.exhibit_id,
        }
        for page in pages.values()
    }
    for subject in answer_key.record.subjects.values():
        declared = subject.model_dump(exclude={"page"}, exclude_none=True)
        if subject.page:
            subjects[pages[subject.page].exhibit_id] |= declared
        else:
            subjects[subject.id] = declared
    return subjects


def _joint(
    answer_key: ResolvedKey,
    row: KeyedJoint,
    request: RunRequest,
    subjects: dict[str, dict[str, Any]],
) -> dict[str, Any]:
    claim = f"{row.reach}: {' and '.join(subjects[subject]['name'] for subject in row.subjects)}"
    producer = {"kind": "rule", "rule": row.reach, "version": 1}
    if row.is_notes_own:
        claim = (
            passage_of(request, {note.id: note.text for note in answer_key.profile.notes()})
            or claim
        )
        producer = {"kind": "operator", "noteId": request.note_id or ""}
    elif not row.by_rule:
        producer = {"kind": "provider", "name": "key"}
    return {
        "id": row.key,
        "identityHash": row.key,
        "claim": claim,
        "subjectIds": [subjects[subject]["id"] for subject in row.subjects],
        "producer": producer,
        "support": [_json(_best_place(answer_key, places)) for places in row.spans.values()],
    }


def _best_place(answer_key: ResolvedKey, places: list[SpanView]) -> SpanView:
    """Where an engine would cite the value: in a header or link if it is in one, else the first
    place.
    """

    def rank(place: SpanView) -> tuple[bool, bool]:
        # A changed text file shows only through a `text` span.
        misses_the_change = (
            place.exhibit_id in answer_key.tampered_texts and place.locator.representation != "text"
        )
        return (
            misses_the_change,
            place.locator.field is None and place.locator.representation != "capture-url",
        )

    return min(places, key=rank)


def _gap(answer_key: ResolvedKey, gap: KeyedGap) -> dict[str, Any]:
    exhibits = {page.exhibit_id for page in answer_key.record.pages.values()}
    entries: list[dict[str, Any]] = []
    for about in gap.about:
        if about.startswith("kind:"):
            kind = about.removeprefix("kind:")
            count = answer_key.record.not_read.get(kind, 0)
            entries.append(
                {"kind": "unread", "exhibitKind": kind, "reason": "kind-not-read", "count": count}
            )
        elif about in exhibits:
            entries.append({"kind": "exhibit", "exhibitId": about})
        else:
            entries.append({"kind": "subjects", "subjectIds": [about]})
    return {"kind": gap.kind, "entries": entries}


def _json(span: SpanView) -> dict[str, Any]:
    return span.model_dump(mode="json", exclude_none=True)
