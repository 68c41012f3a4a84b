"""Whether worlds are sound, whether they are hard, and what they cost. docs/worlds.md gives the
results.
"""

import re
import shutil
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise

import pytest

from engine_eval import evaluate
from engine_eval.builtin import rules
from engine_eval.cases.opening import CaseOptions, opened_case
from engine_eval.cases.suite.load import BUNDLED_CASE
from tests.worlds.direct import built_world, score, weakenings

TAG = re.compile(r"<(\w+)([^>]*)>")


def on_all_cores(function, items):
    with ProcessPoolExecutor() as pool:
        return list(pool.map(function, items))


def whole_run(folder, engine, params, seed):
    out = folder / str(seed)
    report = evaluate(engine, out=out, variant=f"world:{seed}", params=params)
    shutil.rmtree(out)
    return report["exitCode"] == 0 and report["bar"]["met"], sum(
        len(run["unkeyed"]) for run in report["runs"].values()
    )


@pytest.mark.parametrize("engine", ["key", "rules"])
def test_two_hundred_worlds(tmp_path, row, engine):
    met, unkeyed = map(
        sum,
        zip(*on_all_cores(partial(whole_run, tmp_path, engine, {}), range(1, 201)), strict=True),
    )
    row(
        f"{engine} on 200 worlds",
        "",
        f"bar met on {met}; {unkeyed} unkeyed",
        "200; 0",
        (met, unkeyed) == (200, 0),
    )


def caught_weakenings(folder, seed):
    caught = []
    for captures in (1000, 200):
        case, key = built_world(folder / f"direct-{seed}", seed, captures=captures)
        for name, params in weakenings(readable=captures - len(case.record.withheld)).items():
            # Without that safeguard, every two pages with the same notice make a Joint: 30,000 a
            # run at 1,000 Captures.
            if (captures == 200) == (name == "guardPassageGroup off") and score(
                case, key, params
            ).unmet:
                caught.append(name)
        shutil.rmtree(case.out)
    # Only a whole run has the tampered pass.
    is_met, _ = whole_run(folder, "rules", {"guardTampering": False}, seed)
    return caught if is_met else [*caught, "guardTampering off"]


def test_each_weakening(tmp_path, row):
    caught = Counter(
        name
        for names in on_all_cores(partial(caught_weakenings, tmp_path), range(1, 41))
        for name in names
    )
    for name in (*weakenings(1000), "guardTampering off"):
        row(
            f"rules with {name}",
            "",
            f"bar missed on {caught[name]} of 40 worlds",
            "38",
            caught[name] >= 38,
        )


def words(html):
    return set(re.findall(r"[a-z]+", re.sub(r"\{\{.*?\}\}", " ", html).lower()))


def knows_the_templates(context):
    """For each bundled template it takes the page that is most like it, and is then perfect on
    those pages.
    """
    pages = {
        page.id: words(context.profile.html(page.id)[0])
        for page in context.profile.exhibits()
        if page.has_text
    }
    known = set()
    for template in map(words, (path.read_text() for path in BUNDLED_CASE.glob("pages/*.html"))):
        known.add(
            max(pages, key=lambda page: len(pages[page] & template) / len(pages[page] | template))
        )
    engine = rules.open_engine(context)

    def answer(request):
        view = engine(request)
        view.joints = [
            joint
            for joint in view.joints
            if known.issuperset(span.exhibit_id for span in joint.support)
        ]
        return view

    return answer


def template_recall(folder, variant):
    with opened_case(CaseOptions(folder / variant.replace(":", "-"), variant=variant)) as (
        case,
        key,
    ):
        scored = score(case, key, open_engine=knows_the_templates)
    recalls = [run.recall for run in scored.runs.values()]
    return (
        sum(recall.count for recall in recalls),
        sum(recall.of for recall in recalls),
        not scored.unmet,
    )


def test_an_engine_that_knows_the_templates(tmp_path, row):
    for label, variants, wanted in [
        ("a, b and gen:1-8", ["a", "b", *(f"gen:{number}" for number in range(1, 9))], "1"),
        ("20 worlds", [f"world:{seed}" for seed in range(1, 21)], "under 0.2"),
    ]:
        found, of, met = map(
            sum, zip(*on_all_cores(partial(template_recall, tmp_path), variants), strict=True)
        )
        is_as_wanted = met == len(variants) if wanted == "1" else found / of < 0.2
        row(
            f"An engine that knows the templates, on {label}",
            "",
            f"recall {found}/{of}; bar met on {met}",
            wanted,
            is_as_wanted,
        )


def features(profile, page):
    """Its lengths, and counts of its tags, pairs of tags, attributes, references and field rows."""
    parts, stored = profile.html(page.id), (profile.path / page.path).stat().st_size
    html = "".join(parts)
    tags = TAG.findall(html)
    names = [name for name, _ in tags]
    counts = Counter([*names, *map(" ".join, pairwise(names)), *re.findall(r"&[a-z]+;|&#", html)])
    counts.update(
        f"{name} {attribute}=" for name, rest in tags for attribute in re.findall(r"(\w+)=", rest)
    )
    counts.update(field.name for field in profile.fields(page.id))
    counts.update(re.findall(r'charset="?[\w-]+', html))
    lengths = {
        "html": len(html),
        "text": len(profile.text(page.id)),
        "stored": stored,
        "url": len(page.url),
    }
    return {
        **counts,
        **{f"length of {name}": length for name, length in lengths.items()},
        "parts": len(parts),
    }


def labelled_pages(folder, variant):
    out = folder / variant.replace(":", "-")
    with opened_case(CaseOptions(out, variant=variant)) as (case, _):
        planted = {page.exhibit_id for page in case.record.pages.values()}
        pages = [page for page in case.stored.exhibits() if page.has_text and not page.withheld]
        labelled = [(features(case.stored, page), page.id in planted) for page in pages]
    shutil.rmtree(out)
    return labelled


@pytest.mark.parametrize(("family", "trained_on", "tested_on"), [("world", 40, 20), ("gen", 4, 2)])
def test_telling_planted_pages_from_filler(tmp_path, row, family, trained_on, tested_on):
    """On gen:N the same classifier must succeed, or its failure on worlds would show nothing."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.metrics import roc_auc_score

    variants = [f"{family}:{number}" for number in range(1, trained_on + tested_on + 1)]
    cases = on_all_cores(partial(labelled_pages, tmp_path), variants)
    train, test = (
        [page for case in some for page in case]
        for some in (cases[:trained_on], cases[trained_on:])
    )
    columns = DictVectorizer(sparse=False)
    classifier = HistGradientBoostingClassifier(class_weight="balanced", random_state=0)
    classifier.fit(
        columns.fit_transform([page for page, _ in train]), [label for _, label in train]
    )
    guesses = classifier.predict_proba(columns.transform([page for page, _ in test]))[:, 1]
    area = roc_auc_score([label for _, label in test], guesses)
    target, is_met = ("near 0.5", area < 0.55) if family == "world" else ("near 1", area > 0.95)
    row(
        f"Telling planted pages from filler on {family}:N",
        "",
        f"area under the ROC curve {area:.3f}",
        target,
        is_met,
    )


def test_drawing_and_building(tmp_path, compare):
    seeds = iter(range(1, 100))

    def build(variant):
        evaluate(out=tmp_path / f"{next(folders)}", phase="build", variant=variant)

    folders = iter(range(100))
    compare(
        "Drawing and building a world",
        "a",
        lambda: build(f"world:{next(seeds)}"),
        lambda: build("a"),
        within=2,
    )
