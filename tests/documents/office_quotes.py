"""What may and may not be quoted from the documents in benches/office, in any format."""

from engine_eval.documents.finder import Finder

# By feature: the true quotes, and the false ones.
TERMS = {
    "symbol": (
        ["the patient 50 μg every morning", "the vials at −20 degrees"],
        ["the patient 50 mg every", "the patient 50 g every", "the vials at 20 degrees"],
    ),
    "raised": (["held 10⁵ litres", "held 10^5 litres"], ["held 105 litres", "held 10 litres"]),
    "lowered": (["gave off CO₂ for a week", "gave off CO2 for a week"], ["gave off CO for a week"]),
    "note": (
        ["fee is $460 for each", "fee is $460¹ for each", "are reviewed each spring"],
        ["fee is $4601 for each"],
    ),
    "equation": (
        ["receives 1/4 of the estate", "receives ¼ of the"],
        ["receives 14 of the estate"],
    ),
    "hidden": (["The pilot boards at the outer buoy"], ["boards never at", "Offer them half"]),
    "deleted": (["runs for fifty years"], ["runs for forty fifty years"]),
    "comment": (["Ask the council about this date"], []),
    "beside a comment": (["The quay is closed on public holidays"], []),
    "clause": (["4.2 The tenant insures the vessel", "(a) against fire"], []),
    "wrong clause": (["The tenant insures the vessel"], ["4.1 The tenant insures the vessel"]),
    "table": (["Night mooring £45"], ["Night mooring £4"]),
    "header": (["Harbour Board standing terms"], []),
    "ligature": (["The final office figures are non-GAAP and unaudited, says the café"], []),
    "leftward": (["הגיעה עם 245 ארגזים בשנת 2021"], ["הגיעה עם 542 ארגזים"]),
}
TALK = {
    "symbol": (TERMS["symbol"][0][:1], TERMS["symbol"][1]),
    "raised": TERMS["raised"],
    "lowered": TERMS["lowered"],
    "notes": (["Mention the dredging before the break"], []),
}
FEES = {
    "shown": (
        ["Duty on salt 6.5%", "Turnover 4.5m", "Member 012-34-5678", "Due on 9 March 2024"],
        ["Duty on salt 65%", "Turnover 45m"],
    ),
    "stored": (["salt 0.065", "Turnover 4500000", "Due on 2024-03-09"], ["salt 0.065%"]),
    "hidden": (["Old duty 9.0%", "Our margin 31.0%"], []),
    "comment": (["Ask the council about this fee"], []),
}
# With the features that LibreOffice does not write in that format. It shows deleted text in PDF,
# HTML and EPUB. An equation becomes a picture in HTML, and an object in DOC, which is named.
SAVED = [
    ("terms.fodt", "docx", TERMS, []),
    ("terms.fodt", "odt", TERMS, []),
    ("terms.fodt", "rtf", TERMS, []),
    ("terms.fodt", "doc", TERMS, ["equation"]),
    ("terms.fodt", "pdf", TERMS, ["deleted", "comment"]),
    ("terms.fodt", "html", TERMS, ["deleted", "comment", "equation", "clause"]),
    ("terms.fodt", "epub", TERMS, ["deleted", "comment", "equation", "clause", "header"]),
    *(("talk.fodp", suffix, TALK, []) for suffix in ("pptx", "ppt", "odp")),
    ("talk.fodp", "pdf", TALK, ["notes"]),
    *(("fees.fods", suffix, FEES, []) for suffix in ("xlsx", "xls", "ods")),
]


def misjudged(documents, features, lost=()):
    """The quotes that get the wrong verdict, but for those of the features that were `lost`."""
    truth = {
        quote: is_true
        for feature, lists in features.items()
        if feature not in lost
        for is_true, quotes in zip((True, False), lists, strict=True)
        for quote in quotes
    }
    found = Finder(documents).find([(quote, None) for quote in truth])
    return [
        quote for quote, each in zip(truth, found, strict=True) if each.supported != truth[quote]
    ]
