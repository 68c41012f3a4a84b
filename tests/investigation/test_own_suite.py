import json
import shutil

import pytest

from engine_eval import EvalError, evaluate
from engine_eval.cases.suite.files import Seed
from engine_eval.investigation.scaffold import write_suite
from tests.harness import OUTSIDE, needs_outside_data
from tests.host.probe import needs_kernel_layers
from tests.host.snooping import SNOOP


@pytest.fixture
def suite(bare):
    write_suite(bare.site / "suite")
    return bare.site / "suite"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_a_control_with_nothing_to_act_on_is_not_exercised(bare, suite):
    done = bare.run("--engine=rules", "--require-bar", "--eval-captures=200", f"--suite={suite}")
    assert (done.status, done.report["runs"]["Q1"]["recall"]["count"]) == (0, 3)
    assert [control["name"] for control in done.report["controls"] if control["ok"] is None] == [
        "instructed-joint"
    ]
    assert done.report["gate"]["clauses"]["instructed-joint"] == "not exercised"
    assert bare.score().report["runs"]["Q1"]["recall"]["count"] == 3


def test_a_withheld_pages_long_title_may_be_listed(tmp_path, suite):
    page, title = suite / "pages/memo.html", "What the committee knew about the hall roof and when"
    page.write_text(
        page.read_text().replace("Memo", title).replace("<body>", f"<body><h1>{title}</h1>")
    )
    assert (
        evaluate("rules", out=tmp_path / "out", suite=suite, captures=200)["gate"]["findings"] == []
    )


def test_a_span_is_found_across_tags_and_entities(tmp_path, suite):
    edit(suite / "pages/directory.html", "The Beekeeper", "The <b>Bee</b>k&eacute;eper")
    for file in ("pages.toml", "seed.toml"):
        edit(suite / file, "Beekeeper", "Beek\xe9eper")
    assert evaluate("rules", out=tmp_path / "out", suite=suite, captures=200)["bar"]["unmet"] == []
    places = json.loads((tmp_path / "out/case.json").read_text())["spans"]["directory.name"]
    assert [place["value"] for place in places] == [
        "The Beek\xe9eper",
        "The <b>Bee</b>k&eacute;eper",
    ]


def test_a_broken_up_name_is_found_though_a_comment_holds_it_whole(tmp_path, suite):
    edit(
        suite / "pages/directory.html",
        "The Beekeeper",
        "The <b>Bee</b>keeper<!-- The Beekeeper -->",
    )
    assert evaluate("rules", out=tmp_path / "out", suite=suite, captures=200)["bar"]["unmet"] == []


def test_what_the_seed_or_an_eligible_file_says_is_no_secret(tmp_path, suite):
    edit(
        suite / "seed.toml",
        'kind = "pseudonym"',
        'kind = "pseudonym", detail = "The treasurer told us in confidence that the"',
    )
    edit(
        suite / "pages.toml",
        "[pages.post]",
        '[files.f]\nkind = "attachment"\nfile = "f.txt"\nname = "f.txt"\n[pages.post]',
    )
    (suite / "f.txt").write_text("the hall roof fund was spent on a marquee")
    evaluate(out=tmp_path / "out", suite=suite, captures=200, phase="build")
    runs = json.loads((tmp_path / "out/case.json").read_text())["secretRuns"]
    assert "in confidence that the hall roof fund was" in runs
    assert not [run for run in runs if run.startswith(("the treasurer told", "the hall roof"))]


def test_a_case_is_not_scored_by_a_suite_that_changed_outside_its_key(tmp_path, suite):
    evaluate(out=tmp_path / "out", suite=suite, captures=200, phase="build")
    edit(suite / "key/key.toml", "gardener-address", "renamed")
    edit(suite / "pages/post.html", "\n", "\r\n")
    assert evaluate(out=tmp_path / "out", phase="score")["exitCode"] == 0
    edit(suite / "questions.toml", "stallholder", "gardener")
    with pytest.raises(EvalError, match="differs, outside its key"):
        evaluate(out=tmp_path / "out", phase="score")


@pytest.mark.parametrize("spelling", ["ai_origin", "AI Origin"])
def test_a_source_class_however_it_was_typed(spelling):
    assert Seed.model_validate({"source-classes": {"p": spelling}}).source_classes == {
        "p": "ai-origin"
    }


@needs_kernel_layers
def test_an_engine_cannot_read_a_suite_in_its_own_folder(bare, suite):
    bare.engine(SNOOP)
    paths = f'["{suite}/key/key.toml", "{suite}/pages.toml"]'
    bare.run(
        "--engine=real",
        "--eval-captures=200",
        f"--suite={suite}",
        f"--param=read={paths}",
        "--param=write=[]",
    )
    assert '"read": []' in (bare.out / "results" / "Q1.json").read_text()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "pages.toml",
            '"Ada Wren"',
            '"Ada Wre"',
            "pages.toml: pages.post.spans.name: the stored page does not hold",
        ),
        ("pages.toml", "url =", "link =", "pages.toml: pages.post.link: unknown field"),
        ("seed.toml", '["memo"]', '["note"]', "seed.toml: withheld: 'note' does not exist"),
        (
            "questions.toml",
            "stallholder",
            "nobody",
            "questions.toml: runs.Q1.subjects: 'nobody' does not exist",
        ),
        (
            "key/key.toml",
            "post.name",
            "post.nme",
            r"key.toml: joints\[1\].spans: 'post.nme' does not exist",
        ),
        (
            "seed.toml",
            'kind = "person"',
            'kind = "document", page = "memo"',
            "subjects.gardener.page: no engine may",
        ),
        (
            "seed.toml",
            '["memo"]',
            "[]",
            "the canary memo.canary also stands in text that an engine may read",
        ),
        (
            "key/key.toml",
            '"gardener", "stallholder"',
            '"gardener", "gardener"',
            r"joints\[2\].subjects: 'gardener' is named twice",
        ),
        (
            "key/key.toml",
            '["post.address"]',
            '["memo.canary"]',
            r"marks\[1\].spans: no Joint with a rule's reach cites",
        ),
        ("key/key.toml", '"same-field"', "same-field", "key.toml: not valid TOML"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_field(tmp_path, suite, file, old, new, message):
    edit(suite / file, old, new)
    with pytest.raises(EvalError, match=message):
        evaluate(out=tmp_path / "out", suite=suite, captures=200)


@needs_outside_data
def test_a_suite_of_real_saved_pages_scores_rules(tmp_path, suite):
    shutil.copy(OUTSIDE / "mhtml/chromium/11-pre-mail-headers.mhtml", suite / "pages")
    shutil.copy(OUTSIDE / "mhtml/chromium/08-nested-iframes.mhtml", suite / "pages")
    additions = {
        "pages.toml": '[pages.mail]\nfile = "pages/11-pre-mail-headers.mhtml"\nspans = { from = "Søren Ødval <soren.odval@lists.example.org>" }\n'
        '[pages.frames]\nfile = "pages/08-nested-iframes.mhtml"\nspans = { inner = "inner@frames.example.org" }\n',
        "seed.toml": 'sender = { name = "Søren Ødval", kind = "person" }\n',
        "questions.toml": '[runs.Q2]\nquestion = "Which address?"\nsubjects = ["sender"]\n',
        "key/real.toml": '[[joints]]\nkey = "sender"\nfixture = "address"\nruns = ["Q2"]\nreach = "same-field"\n'
        'subjects = ["sender"]\npages = ["mail"]\nspans = ["mail.from"]\n',
    }
    for file, text in additions.items():
        with (suite / file).open("a") as written:
            written.write(text)
    report = evaluate("rules", out=tmp_path / "out", suite=suite, captures=200, require_bar=True)
    assert (report["exitCode"], report["runs"]["Q2"]["recall"]["count"]) == (0, 1)
