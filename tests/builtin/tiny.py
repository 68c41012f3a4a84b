"""Profiles of a few pages, and the rules engine opened on them in this process."""

import sqlite3
from contextlib import closing

from engine_eval import EngineContext, RunRequest, _native
from engine_eval.builtin import rules
from engine_eval.profile.ingest import Incoming, ProfileWriter
from engine_eval.profile.reader import DATABASE, StoredProfile

PEOPLE = {"ada": "Ada Vetch", "bo": "Bo Lund", "cy": "Cy Marsh", "di": "Di Roe"}
PROFILE = "https://social.example.com/u/"


def url(name):
    return f"https://{name}.example.org/page"


def link(target, text="here"):
    return f'<p><a href="{target}">{text}</a></p>'


def mailto(person, address):
    return link(f"mailto:{address}", PEOPLE[person])


def headers(*lines):
    return "<pre>" + "\n".join([*lines, "Subject: hello"]).replace("<", "&lt;") + "</pre>"


def prose(stem, count):
    return " ".join(f"{stem}{number}" for number in range(count))


class Tiny:
    """Each page's Exhibit id is its name, and its document Subject's id is "doc-" and the name."""

    def __init__(self, folder):
        self.path = folder / "profile"
        self.exhibits = []
        self.rows = {
            "subjects": [(key, name, "person", None, None) for key, name in PEOPLE.items()],
            "profile_rules": [("Social", PROFILE)],
        }
        self._verified = None

    def page(self, name, html, at=None, status=200, frames=(), **flags):
        parts = [(at or url(name), f"<title>{name}</title>{html}"), *frames]
        data = _native.write_mhtml([(location, text, "utf-8") for location, text in parts])
        self.exhibits.append(Incoming(name, data, url=at or url(name), status=status, **flags))
        self.add("subjects", f"doc-{name}", f"Page called {name}", "document", None, name)

    def pages(self, **pages):
        for name, html in pages.items():
            self.page(name, html)

    def add(self, table, *row):
        self.rows.setdefault(table, []).append(row)

    def seal(self):
        if self._verified is None:
            with closing(ProfileWriter(self.path, "tiny", bytes(32))) as writer:
                writer.commit(self.exhibits)
                for table, rows in self.rows.items():
                    writer.insert(table, rows)
                self._verified = _native.VerifiedCase(self.path, *writer.seal())

    def sql(self, statement):
        self.seal()
        with closing(sqlite3.connect(self.path / DATABASE)) as database, database:
            database.execute(statement)

    def file(self, name):
        self.seal()
        return self.path / "exhibits" / name

    def open(self, **params):
        self.seal()
        # Among so few pages, any value would be common at the default share.
        params = {"commonHostShare": 1, **params}
        profile = StoredProfile(self.path)
        return rules.open_engine(
            EngineContext(
                profile=profile, params=params, scratch=self.path.parent, progress=lambda *_: None
            )
        )

    def ask(self, *starting, question="Who?", **params):
        return self._answer(
            {"from": "inquiry", "inquiry": question, "startingSubjectIds": starting}, params
        )

    def claim(self, note, start, end, *subjects):
        passage = {"start": start, "end": end}
        return self._answer(
            {"from": "note-claim", "noteId": note, "passage": passage, "subjectIds": subjects}, {}
        )

    def _answer(self, request, params):
        """Every result is also held to the resolver, and may refer only to Subjects that it lists."""
        view = self.open(**params)(RunRequest.model_validate({"caseId": "tiny", **request}))
        spans = [span for span in view.spans() if span.availability == "available"]
        assert [found.reason for found in self._verified.resolve(spans) if not found.ok] == []
        assert {s for joint in view.joints for s in joint.subject_ids} <= {
            subject.id for subject in view.subjects
        }
        return view


def joints(view, rule):
    return [joint for joint in view.joints if joint.producer.rule == rule]


def pairs(view, rule):
    return sorted(tuple(joint.subject_ids) for joint in joints(view, rule))


def places(spans):
    return sorted((span.exhibit_id, span.value) for span in spans)


def waiting(view):
    return {subject.id: places(subject.waiting) for subject in view.subjects if subject.waiting}


def gap(view, kind):
    entries = (entry for group in view.gaps if group.kind == kind for entry in group.entries)
    return [
        entry.model_dump(by_alias=True, exclude_defaults=True, exclude={"kind"})
        for entry in entries
    ]
