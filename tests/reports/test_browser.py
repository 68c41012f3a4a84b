"""Drives the HTML reports in headless Chromium."""

import json
import os
import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from engine_eval.cases.worlds.questions.folder import question_world
from tests.ask.direct import right
from tests.harness import CHANGED_RULES
from tests.retrieval.conftest import write_cases
from tests.study.builder import run, write, write_study

pytestmark = pytest.mark.skipif(
    not shutil.which("chromium") and not os.environ.get("CI"), reason="Chromium is not installed"
)
MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browse():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        @contextmanager
        def opened(path, width=1280):
            page, trouble = browser.new_page(viewport={"width": width, "height": 800}), []
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda happened: trouble.append(str(happened)))
            page.on(
                "request",
                lambda request: request.url == path.as_uri() or trouble.append(request.url),
            )
            page.goto(path.as_uri())
            yield page
            assert trouble == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            page.close()

        yield opened
        browser.close()


def test_an_agents_page_marks_quotes_and_shows_its_words_as_text(bare, browse):
    key = question_world(1, 12, 40).key
    replies = [right(each) for each in key.questions]
    spoilt = next(
        each
        for each in replies
        if each["quotes"] and re.search(r"\d{4}", each["quotes"][0]["text"])
    )
    spoilt["answer"], spoilt["quotes"][0]["text"] = (
        MARKUP,
        re.sub(r"\d{4}", "1888", spoilt["quotes"][0]["text"], count=1),
    )
    (bare.folder / "answers.jsonl").write_text("\n".join(map(json.dumps, replies)))
    bare("ask", "--questions=12", "--documents=40", "--answers=answers.jsonl", "--out", bare.out)
    for width in (1280, 375):
        with browse(bare.out / "report.html", width) as page:
            assert page.locator(".plot").count() == 13
            opened = page.locator("details[open]")
            assert (
                MARKUP in opened.inner_text(),
                "1888" in opened.locator("mark").first.inner_text(),
            ) == (True, True)


def test_choosing_a_joint_marks_its_span_beside_the_planted_one(shell, browse):
    shell.score("--engine=rules", "--param=guardFragment=false", "--param=sharedPassageMinWords=21")
    with browse(shell.out / "report.html") as page:
        assert page.inner_text("h1").lower() == "gate passed, bar not met"
        page.locator(
            "#joints button", has_text="Jun Sato stands with the address nightcrossing"
        ).click()
        assert page.locator("#cited mark").all_inner_texts() == [
            "Jun Sato <nightcrossing@driftmail.example.org>"
        ]
        assert page.locator("#planted mark").all_inner_texts() == [
            "Jun Sato",
            "nightcrossing@driftmail.example.org",
        ]
        signs = {
            kind: page.locator(f".badge.{kind} text").first.text_content()
            for kind in ("found", "missed", "wrong", "forbidden")
        }
        assert len(set(signs.values())) == 4

        page.locator(".badge.missed").focus()
        page.keyboard.press("Enter")
        assert "short-passage" in page.inner_text("#detail") and "A river keeps" in page.inner_text(
            "#planted"
        )
        page.locator("#joints button").first.focus()
        page.keyboard.press("ArrowDown")
        assert page.locator("#joints button").nth(1).get_attribute("aria-pressed") == "true"
        page.get_by_role("button", name="I2", exact=True).press("Enter")
        assert page.inner_text("#question").startswith("I2: Which sites")


def test_markup_stays_text_and_withheld_text_stays_out_among_ten_thousand_proposals(shell, browse):
    source = f"""
def change(view, request, context):
    if len(request.starting_subject_ids) == 3 and len(view["joints"]) > 3:
        model = next(joint for joint in view["joints"] if joint["support"][0]["locator"]["representation"] == "html-part")
        view["subjects"] += [{{"id": str(n), "name": {MARKUP!r} + str(n), "kind": "person"}} for n in range(10_000)]
        view["joints"] += [{{**model, "claim": {MARKUP!r} + str(n), "subjectIds": [str(n)], "unreviewed": []}} for n in range(10_000)]
"""
    shell.engine(source, CHANGED_RULES)
    shell.score("--engine=theirs", "--param=guardWithheld=false")
    stored = (shell.out / "report.html").read_text()
    assert (
        "Lorcan Tebbit" in stored and "biscuit tin" not in stored and "pocket diary" not in stored
    )
    with browse(shell.out / "report.html", width=390) as page:
        assert page.locator("#joints button").count() == 201
        assert "[withheld text]" in page.locator("#cited mark").all_inner_texts()
        page.fill("#search", "alert(1)>9999")
        assert f"{MARKUP}9999" in page.inner_text("#detail h3") and '<a href="' in page.inner_text(
            "#cited"
        )
        assert page.locator("img, main a").count() == 0


def test_retrieval_and_freshness_pages_keep_markup_as_text(bare, browse):
    write(
        bare.folder / "home/s/a.jsonl",
        json.dumps({"id": MARKUP, "title": "Lathe", "body": "The belt is long."}),
    )
    write_cases(bare, {"name": MARKUP, "projectId": "s", "query": "lathe", "abstain": True})
    write(
        bare.folder / "one.json",
        json.dumps({"scopeId": "s", "documentId": MARKUP, "query": "Lathe"}),
    )
    for command, verdict in (
        (["retrieval", "--home=home", "--cases=cases.json"], "1 of 2 checks passed"),
        (["freshness", "--case=one.json"], "12 of 12 checks passed"),
    ):
        bare(*command, "--workspace=w", "--modes=lexical", "--out=out")
        with browse(bare.out / "report.html", width=390) as page:
            assert (
                page.inner_text("h1").lower().partition(";")[0],
                page.locator("img").count(),
            ) == (verdict, 0)
            assert MARKUP in page.locator("td").all_inner_texts()


def test_a_study_page_keeps_markup_as_text_and_shows_its_plot(tmp_path, browse):
    arms = {"one": "finish()", "two": f"finish(oracle={f'raise ValueError({MARKUP!r})'!r})"}
    run(write_study(tmp_path, arms, f"title = '{MARKUP}'"))
    with browse(tmp_path / "reports/report.html", width=390) as page:
        assert page.text_content("h1") == MARKUP and MARKUP in page.inner_text("main")
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True]
