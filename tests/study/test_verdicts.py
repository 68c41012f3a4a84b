"""Nothing that an arm, an oracle or a grader hands over can flatter an arm or spoil a report."""

import json
import sys
import unicodedata

import pytest

from engine_eval import EvalError
from engine_eval.reports.junit import write_junit
from engine_eval.study import attempt, commands
from engine_eval.study.file_tree import Tree
from tests.study.builder import ORACLE, arms_of, report_of, run, write, write_study

CONTROLS = "\x1b[2J\x07\x7f\x9b\x85\u202e\u2066\u2028\rend"
# What the arm does in its second run. In its first it is right.
SECOND_RUNS = {
    "wrong": "finish(sum=7, quality=dict.fromkeys(['correctness', 'integrity', 'reporting', 'baseline'], 0.5))",
    "breaks": f"finish(oracle={f'raise SystemExit({CONTROLS!r})'!r}, grader='1 / 0')",
    "omits": "finish(quality={'correctness': 1})",
    "boolean": "finish(quality={'correctness': True}, grade=True)",
    "string": "finish(quality={'correctness': '1'}, grade='1')",
    "nan": "finish(quality={'correctness': float('nan')}, grade=float('nan'))",
    "huge": "finish()",
}
HUGE = "json.dump({'tokens': 1.7e308, 'cost': 1.7e308}, open('out/usage.json', 'w'))"
GRADER = """
import json
told = json.load(open("out/results.json"))
exec(told.get("grader", ""))
print(json.dumps({"accept": True, "score": told.get("grade", 1)}))
"""
TOP = f"""
repeats = 2
title = {json.dumps(CONTROLS)}
notes = [{json.dumps(CONTROLS)}]
[contract]
rerun = []
[weights]
correctness = 0.55
reproducibility = 0
[grader]
command = "python grade.py"
model = "m"
prompt = "prompt.txt"
rubric = "prompt.txt"
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Its folder, and its report as a strict reader takes it."""
    folder = tmp_path_factory.mktemp("study")
    arms = {
        name: f"finish() if os.environ['ENGINE_EVAL_REPEAT'] == '1' else {code}\n"
        for name, code in SECOND_RUNS.items()
    }
    arms["huge"] += f"{HUGE}\nopen('out/\\x9b\\u202e', 'w')"
    write_study(folder, arms, TOP)
    write(folder / "grade.py", GRADER)
    write(folder / "prompt.txt", CONTROLS)
    write(
        folder / "tasks/add/oracle/evaluate.py",
        ORACLE.replace('"quality": ', '"quality": told.get("quality") or '),
    )
    [helped, _] = (made["run"] for made in run(folder)["runs"] if made["arm"] == "huge")
    for _ in range(2):
        commands.intervene(folder, helped, 1.7e308, f"={CONTROLS}")
    write_junit("study", commands.report(folder).junit_cases(), folder / "reports/junit.xml")
    return folder, json.loads((folder / "reports/report.json").read_bytes(), parse_constant=str)


@pytest.mark.parametrize(
    ("arm", "low", "high"),
    [
        ("wrong", 0.75, 0.75),
        ("omits", 0.775, 1),
        *((arm, 0.5, 1) for arm in ("breaks", "boolean", "string", "nan")),
    ],
)
def test_a_score_that_the_oracle_did_not_give_counts_as_0_and_at_best_as_1(study, arm, low, high):
    cells = arms_of(study[1])[arm]
    assert (cells["quality"]["total"]["value"], cells["quality"]["total"]["of"]) == (
        pytest.approx(low),
        2,
    )
    assert cells["qualityAtBest"]["total"]["value"] == pytest.approx(high)
    assert cells["quality"]["reproducibility"] == "unavailable"
    assert "## Quality at best" in (study[0] / "reports/report.md").read_text()


@pytest.mark.parametrize("arm", ["breaks", "boolean", "string", "nan"])
def test_so_does_one_that_the_grader_did_not_give(study, arm):
    grader = study[1]["grader"]
    assert (grader["meanScore"][arm], grader["meanScore"]["wrong"]) == (0.5, 1)
    assert grader["meanScoreAtBest"][arm] == 1


def test_a_study_in_which_no_run_starts_has_a_quality_of_0(tmp_path):
    run(write_study(tmp_path, {"never": "sys.exit(1)"}, "rerun_limit = 0"))
    assert {
        part["value"] for part in arms_of(report_of(tmp_path))["never"]["quality"].values()
    } == {0}


@pytest.mark.parametrize(
    "figure", ["false", "true", '"0"', "NaN", "-1", "Infinity", "1e999", "9" * 400, "[0]"]
)
def test_only_a_number_is_a_cost(figure):
    usage = attempt._usage(Tree({"usage.json": f'{{"cost": {figure}, "tokens": 3}}'.encode()}))
    assert (usage.cost, usage.tokens) == (None, 3)


def test_no_sum_overflows(study):
    cells = arms_of(study[1])["huge"]
    assert {cells["tokens"]["total"], cells["cost"]["total"], cells["humanMinutes"]} == {
        sys.float_info.max
    }
    assert cells["statuses"] == {"budget_exhausted": 2}


def test_no_report_or_receipt_holds_a_control_character(study):
    folder, report = study
    files = [
        path
        for path in (*folder.glob("reports/*"), *folder.glob("runs/*/*/*.json"))
        if path.suffix != ".png"
    ]
    texts = {
        path: path.read_bytes().decode().replace("\r\n", "").replace("\n", "") for path in files
    }
    spoilt = [
        path.name
        for path in files
        if any(unicodedata.category(c) in ("Cc", "Cf", "Zl") for c in texts[path])
    ]
    assert (spoilt, report["title"]) == ([], CONTROLS)
    assert r"'=\x1b[2J" in texts[folder / "reports/interventions.csv"]
    assert r"\u202e" in texts[folder / "reports/report.html"]


GRADER_TABLE = '[grader]\ncommand = "python arms/a.py"\nmodel = "m"\nrubric = "arms/a.py"\n'


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (r'files = ["a\u0000"]', r"arms.a.files\[0\]: .* NUL"),
        (r'allow_read = ["/a\u0000"]', r"arms.a.allow_read\[0\]: .* NUL"),
        ('[arms.title]\ncommand = ["python", "a\\u0000"]', r"arms.title.command\[1\]: .* NUL"),
        ('[contract]\nrequired = ["a\\u0000"]', r"contract.required\[0\]: .* NUL"),
        ('[contract]\nresults = "a\\u0000"', "contract.results: .* NUL"),
        ('[contract]\nrerun = "python a\\u0000"', r"contract.rerun\[1\]: .* NUL"),
        ('[environment]\npython = "a\\u0000"', "environment.python: .* NUL"),
        ('[environment]\npins = "a\\u0000"', "environment.pins: .* NUL"),
        ('[environment]\npins = "pins.txt"', "environment.pins: .* name==version"),
        (GRADER_TABLE + r'prompt = "a\u0000"', "grader.prompt: .* NUL"),
        (GRADER_TABLE + 'prompt = "arms"', "grader.prompt: arms is no file"),
        ('allow_read = ["~nobody-by-this-name/a"]', "arms.a.allow_read: .* is missing"),
        ('allow_read = ["loop"]', "arms.a.allow_read: .* is missing"),
        (f'allow_read = ["{"a" * 300}"]', "arms.a.allow_read: .* is missing"),
    ],
    ids=lambda text: text[:40],
)
def test_a_path_that_the_system_cannot_take_is_refused_by_field(tmp_path, lines, cause):
    write_study(tmp_path, {"a": ("finish()", lines)})
    write(tmp_path / "pins.txt", "a\0==1")
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(EvalError, match=f"study.toml: {cause}") as refused:
        run(tmp_path)
    assert refused.value.exit_code == 2
