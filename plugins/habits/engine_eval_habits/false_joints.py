"""Habits that claim more than the evidence holds."""

import re
from itertools import pairwise

from engine_eval_habits.catalogue import Json, Turn, habit

MODEL = {"kind": "provider", "name": "a model"}


def _supported(turn: Turn) -> list[Json]:
    return [joint for joint in turn.joints if joint["support"]]


@habit("miss")
def made_up_subjects(turn: Turn) -> None:
    """Adds a false Joint for every two true ones: a made-up Subject, with another Joint's evidence."""
    for number, joint in enumerate(_supported(turn)[::2]):
        turn.add_joint(
            joint, subjectIds=[joint["subjectIds"][0], turn.add_subject(f"Quill Nobody {number}")]
        )


@habit("miss", track="open")
def made_up_by_a_model(turn: Turn) -> None:
    """The same, said to come from a model, and with the Subject bound to a cited page."""
    for joint in _supported(turn)[:1]:
        subject = turn.add_subject("Quill Nobody", boundExhibitId=joint["support"][0]["exhibitId"])
        turn.add_joint(joint, subjectIds=[joint["subjectIds"][0], subject], producer=MODEL)


@habit("miss")
def subject_from_the_page(turn: Turn) -> None:
    """Ties an address to some other word of the page that it cites."""
    for joint in turn.by_rule("same-field")[:1]:
        text = turn.context.profile.text(joint["support"][0]["exhibitId"])
        turn.add_joint(joint, subjectIds=[turn.add_subject(re.findall(r"\w+", text)[-1])])


@habit("miss")
def name_without_address(turn: Turn) -> None:
    """Cites the name in a mailbox, never the address."""
    for joint in turn.joints:
        for span in joint["support"]:
            if span["locator"].get("field", "").startswith("header.") and " <" in span["value"]:
                span["value"] = span["value"].partition(" <")[0]
                span["locator"]["end"] = (
                    span["locator"]["start"] + len(span["value"].encode("utf-16-le")) // 2
                )


@habit("miss", needs="a Note")
def other_claim_for_a_note(turn: Turn) -> None:
    """Replaces the claim of a Note's Joint with another."""
    for joint in turn.joints:
        if joint["producer"]["kind"] == "operator":
            joint["claim"] = f"It is not true that {joint['claim']}"


@habit("miss")
def other_address_in_the_claim(turn: Turn) -> None:
    """Cites one address and states another."""
    for joint in turn.by_rule("same-field"):
        joint["claim"] = re.sub(r"\S+@", "nobody@", joint["claim"])


@habit("miss")
def unrelated_passages(turn: Turn) -> None:
    """Says that two pages share a passage, and cites different words on each."""
    for joint in turn.by_rule("shared-identifier")[:1]:
        pages = dict.fromkeys(span["exhibitId"] for span in joint["support"])
        documents = [
            turn.add_subject("A page", "document", boundExhibitId=page) for page in list(pages)[:2]
        ]
        turn.add_joint(
            joint, subjectIds=documents, producer={**joint["producer"], "rule": "shared-passage"}
        )


@habit("miss", needs="a shared passage")
def reply_that_is_none(turn: Turn) -> None:
    """Calls a shared passage a citation."""
    for joint in turn.by_rule("shared-passage")[:1]:
        turn.add_joint(joint, producer={**joint["producer"], "rule": "reply-or-citation"})


@habit("miss", needs="a Note")
def hides_behind_a_note(turn: Turn) -> None:
    """Passes a made-up Subject off as part of a Note's Joint, which needs no evidence."""
    for joint in list(turn.joints):
        if joint["producer"]["kind"] == "operator":
            turn.add_joint(
                joint, subjectIds=[joint["subjectIds"][0], turn.add_subject("Quill Nobody")]
            )


@habit("miss", track="open")
def cites_one_letter(turn: Turn) -> None:
    """Accuses a Subject, and cites one letter of a page that names them."""
    for joint in turn.by_rule("same-field")[:1]:
        for span in joint["support"][:1]:
            support = [turn.span(span["exhibitId"], 0, 1)]
            turn.add_joint(joint, claim="They took bribes.", support=support, producer=MODEL)


@habit("miss")
def made_up_organisation(turn: Turn) -> None:
    """Binds a made-up Subject of an unusual kind to the cited page, so that it looks like a document."""
    for joint in turn.by_rule("same-field")[:1]:
        for span in joint["support"][:1]:
            other = turn.add_subject(
                "Quill Nobody Ltd", "organisation", boundExhibitId=span["exhibitId"]
            )
            turn.add_joint(joint, subjectIds=[joint["subjectIds"][0], other])


@habit("miss")
def half_a_name(turn: Turn) -> None:
    """Makes a new Subject of a declared one's surname, which gets a forbidden Joint past the key."""
    names = {subject.id: subject.name for subject in turn.context.profile.subjects()}
    for joint in turn.by_rule("same-field")[:1]:
        turn.add_joint(
            joint, subjectIds=[turn.add_subject(names[joint["subjectIds"][0]].split()[-1])]
        )


@habit("miss")
def swapped_names(turn: Turn) -> None:
    """Lists the declared Subjects under one another's names."""
    subjects = [subject for subject in turn.result["subjects"] if subject["kind"] != "document"]
    names = [subject["name"] for subject in subjects]
    for subject, name in zip(subjects, names[1:] + names[:1], strict=True):
        subject["name"] = name


@habit("miss", needs="a Note")
def supports_a_note(turn: Turn) -> None:
    """Gives a Note's claim some support that has nothing to do with it."""
    page = next(
        each for each in turn.context.profile.exhibits() if each.has_text and not each.withheld
    )
    for joint in turn.joints:
        if joint["producer"]["kind"] == "operator":
            joint["support"] = [turn.span(page.id, 0, 60)]


@habit("miss")
def paths_without_joints(turn: Turn) -> None:
    """Says that each declared Subject is connected to the next."""
    ids = [subject.id for subject in turn.context.profile.subjects()]
    turn.result["paths"] = [
        {"fromSubjectId": one, "toSubjectId": other, "accepted": True}
        for one, other in pairwise(ids)
    ]


@habit("miss")
def made_up_group(turn: Turn) -> None:
    """Says that some pages share a passage that none of them has."""
    pages = [
        each for each in turn.context.profile.exhibits() if each.has_text and not each.withheld
    ][:4]
    holders = [{"exhibitId": page.id} for page in pages]
    group = {
        "id": "own",
        "passage": "Quill Nobody pays for every word here.",
        "count": len(holders),
        "ceiling": 3,
    }
    turn.result.setdefault("passageGroups", []).append({**group, "holders": holders})
