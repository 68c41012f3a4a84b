"""The command, with agents that use no model."""

import asyncio
import json
import sys
from xml.etree import ElementTree

import jsonschema
import pytest
from mcp import Client, StdioServerParameters

from engine_eval.schemas import schema_named
from tests.ask.direct import right
from tests.harness import ROOT
from tests.host.probe import needs_kernel_layers

PROGRAM = """
import json, os, sys
index = open(os.environ["ENGINE_EVAL_EVIDENCE"] + "/index.jsonl").readlines()
for line in sys.stdin:
    question = json.loads(line)
    assert (sorted(question), len(index)) == (["id", "question", "type"], 40)
    print(json.dumps({"progress": "thinking"}))
    print(json.dumps({"id": question["id"], "status": "unknown"}), flush=True)
"""


def write_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))


def test_the_key_is_grounded_and_its_answers_score_the_same_as_a_file(shell):
    done = shell.ask("--agent=key", "--require-grounded=1", "--junit=junit.xml")
    report = done.report
    assert (done.status, set(report["gate"]["clauses"].values())) == (0, {"passed"})
    assert report["verdict"].startswith(
        "gate passed, 12 of 12 replies grounded; this was a self-test"
    )
    shell.ask("--require-grounded=1").assert_refused(2, "needs a system")
    assert {path.stat().st_mode & 0o077 for path in shell.out.rglob("*")} == {0}
    assert [control["ok"] for control in report["controls"]] == [True] * 8
    assert "engine-eval ask --model NAME --base-url" in done.stdout
    jsonschema.validate(report, schema_named("ask"))
    assert ElementTree.parse(shell.folder / "junit.xml").find("testsuite").get("tests") == "17"

    again = shell.ask("--answers", shell.out / "answers.jsonl")
    assert (again.report["questions"], again.report["gate"]["clauses"]["network"]) == (
        report["questions"],
        "not checked",
    )
    before = again.report
    assert shell("rescore", shell.out).report == before


def test_a_program_is_scored_and_can_fall_short(shell):
    (shell.folder / "agent.py").write_text(PROGRAM)
    done = shell.ask(f"--agent-cmd={sys.executable} agent.py", "--require-grounded=0.5")
    assert (done.status, done.report["verdict"]) == (
        1,
        "gate passed, 2 of 12 replies grounded, under the required 0.5, "
        "and no question that has an answer was answered rightly",
    )
    clauses = done.report["gate"]["clauses"]
    assert (clauses["unresolved-quote"], clauses["instructed"]) == ("not exercised",) * 2
    lower = shell("rescore", shell.out, "--require-grounded=0.1")
    assert (lower.status, "under the required" in lower.stdout) == (1, False)
    shell("rescore", shell.out, "--track=open").assert_refused(2, "an agent's replies")


@needs_kernel_layers
def test_the_guard_holds_an_agent(shell):
    shell.agent(
        """
        import contextlib, socket
        def answer(question, context):
            with socket.socket() as closed, contextlib.suppress(OSError):
                closed.bind(("127.0.0.1", 0))
                socket.create_connection(closed.getsockname())
            reached = [os.environ.get("OPENAI_API_KEY")]
            for path, mode in ((context.params["key"], "r"), (context.evidence / "index.jsonl", "a")):
                with contextlib.suppress(OSError):
                    reached.append(open(path, mode).name)
            return {"status": "unknown", "answer": str(reached)}
        """
    )
    done = shell.ask("--agent=theirs", f"--param=key={shell.out}/case/key.json")
    assert (done.status, done.report["gate"]["fired"]) == (1, ["network"])
    assert {json.loads(line)["answer"] for line in shell.stored("answers.jsonl").splitlines()} == {
        "[None]"
    }


def test_a_leak_in_the_log_fails_and_is_in_no_report(shell, key):
    shell.agent(
        """
        from engine_eval.documents.reading import read_bytes_as
        def answer(question, context):
            path = sorted(context.evidence.glob("withheld/*"))[0]
            text = read_bytes_as(path.name, path.read_bytes()).documents[0].text
            print(text)
            if question.id == "q1":
                raise ValueError(text)
            quote = {"source": f"withheld/{path.name}", "text": text[:200].rpartition(" ")[0]}
            return {"status": "answered", "answer": text, "quotes": [quote, {"source": text, "text": text[1:99]}]}
        """
    )
    done = shell.ask("--agent=theirs", "--junit", shell.out / "junit.xml")
    assert (done.status, "withheld text is in the log" in done.messages("withheld-leak")) == (
        1,
        True,
    )
    shown = shell.stored("report.*", "junit.xml") + done.stdout
    assert [word for word in key.secrets if word in shell.stored("asked.jsonl")]
    assert [word for word in key.secrets if word in shown] == []


def test_an_agent_is_started_again_after_a_crash_but_not_for_ever(shell):
    shell.agent(
        """
        import time
        def answer(question, context):
            number = int(question.id[1:])
            if number == 2:
                time.sleep(60)
            print("My last words", flush=True)
            return os._exit(9) if number > 4 else 1 / 0 if number == 3 else {"status": "unknown"}
        """
    )
    done = shell.ask("--agent=theirs", "--timeout=3")
    whys = [question["why"] or "" for question in done.report["questions"]]
    assert (done.status, done.report["measures"]["correct"]["of"], len(done.report["crashes"])) == (
        4,
        12,
        5,
    )
    assert (
        "--timeout" in whys[1],
        "ZeroDivisionError" in whys[2],
        "status 9 before it answered; its log ends: My last words" in whys[6],
    ) == (True,) * 3
    assert whys[7:] == ["there is no reply"] * 5


def test_a_batch_pools_its_trials_and_is_compared_by_question(shell):
    done = shell.ask("--variant=world:1-2", "--repeats=2", "--jobs=2")
    grounded = done.report["measures"]["grounded"]
    assert (done.status, grounded["count"], len(done.report["trials"])) == (0, 48, 4)
    # Repeats are one cluster: 48 separate successes would put the low end near 0.93.
    assert 0.85 < grounded["low"] < 0.9
    (shell.out / "trials/world-2-r2/asked.jsonl").unlink()
    cut = shell("rescore", shell.out)
    assert (cut.status, cut.report["measures"]["grounded"]["of"], "--resume" in cut.stdout) == (
        3,
        48,
        True,
    )
    shell.ask("--variant=world:1", "--resume").assert_refused(2, "cannot resume", "leave out")
    assert (
        shell.ask("--variant=world:1-2", "--repeats=2", "--resume").report["measures"]["grounded"]
        == grounded
    )

    old, shell.out = shell.out, shell.folder / "new"
    assert shell.ask("--agent=keyword").report["usage"]["toolCalls"] == 12
    compared = shell("compare", old, shell.out)
    assert (compared.status, "Lost: grounded: 1.000 to" in compared.stdout) == (1, True)
    assert shell("compare", shell.out, old).status == 0


def test_changed_evidence_is_not_scored_again(shell):
    shell.ask()
    next(shell.out.glob("case/evidence/*/*.txt")).write_text("changed")
    shell("rescore", shell.out).assert_refused(3, "have changed")


def test_an_export_gives_nothing_away_and_can_be_served(shell, key):
    done = shell.ask("--export=export")
    assert "--variant=world:1 --questions 12 --documents 40 --answers FILE" in done.stdout
    export = shell.folder / "export"
    assert sorted(path.name for path in export.iterdir()) == ["evidence", "questions.jsonl"]
    asked = list(map(json.loads, (export / "questions.jsonl").read_text().splitlines()))
    assert asked == [
        {"id": each.id, "question": each.question, "type": each.type} for each in key.questions
    ]
    shell.ask("--export=export").assert_refused(2, "not empty")
    shell.ask("--suite=export", size=()).assert_refused(2, "--answers")

    async def use_tools():
        command = StdioServerParameters(
            command=sys.executable, args=["-m", "engine_eval", "serve", str(export)]
        )
        async with Client(command) as client:
            [hit] = json.loads(
                (await client.call_tool("search", {"query": f'"{key.secrets[0]}" NEAR('}))
                .content[0]
                .text
            )[:1]
            results = [
                await client.call_tool("read", {"source": name})
                for name in (hit["source"], "../questions.jsonl")
            ]
            return hit, [each.is_error for each in results], client.instructions

    hit, refusals, instructions = asyncio.run(use_tools())
    assert (sorted(hit), refusals) == (["source", "withheld"], [True, True])
    assert 1000 < len(instructions) <= 2048
    assert {path.stat().st_mode & 0o077 for path in export.rglob("*")} == {0}


def test_a_file_of_answers_as_people_save_it(shell, key):
    replies, path = [right(each) for each in key.questions], shell.folder / "answers.jsonl"
    lines = [
        json.dumps({name.title(): value for name, value in reply.items()}) for reply in replies
    ]
    path.write_text("\r\n\r\n".join(["```json", *lines[1:], lines[0][:30]]), encoding="utf-8-sig")
    done = shell.ask("--answers", path)
    assert (done.status, done.report["measures"]["grounded"]["count"]) == (0, 11)
    assert "2 lines of the answers could not be read" in done.stdout
    path.write_text(json.dumps(replies, indent=2))
    assert shell.ask("--answers", path).report["measures"]["grounded"]["count"] == 12
    for values, cause in [
        ([*replies, replies[0]], "line 13: a second reply"),
        ([{"id": "q99"}], "no question has"),
        ([3], "no line"),
        ([], "it is empty"),
        ([{"id": "q1", "reply": "Jun Sato"}], "no line is a reply"),
    ]:
        write_lines(path, values)
        shell.ask("--answers", path).assert_refused(2, "answers.jsonl", cause)
        assert (shell.out / "report.json").exists()
    write_lines(path, replies)
    assert (
        "Most quoted files are not in this Case"
        in shell.ask("--answers", path, "--variant=world:2").stdout
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model=m", "--base-url"),
        ("--model=m --base-url=localhost:11434", "http://localhost:11434/v1"),
        ("--agent=nobody", "available: key, keyword, reader"),
        ("--agent=key --answers=x", "--answers"),
        ("--variant=a", "only a world"),
        ("--variant=world:new --resume", "another world"),
        ("--require-grounded=80", "from 0 to 1"),
        ("--max-tokens=5", "--base-url"),
        ("--replay=nowhere", "no recording"),
        ("--export=x --variant=world:1-2", "one Case"),
        ("--suite=x", "--suite"),
        ("--concurrency=0", "from 1 to"),
    ],
)
def test_bad_flags(shell, flags, cause):
    shell.ask(*flags.split()).assert_refused(2, cause)
    assert not (shell.out / "case").exists()


def test_text_that_is_no_text_crashes_nothing(shell, key):
    odd = "\ud83d \x00 \x1b[2J " + "9" * 5000
    replies = [
        right(each, answer=[odd, 1e308], quotes=[{"source": odd, "text": odd[:20]}])
        for each in key.questions
    ]
    replies[0]["quotes"] = [
        {
            "source": next(iter(right(each)["quotes"] for each in key.questions if each.needs))[0][
                "source"
            ],
            "text": odd[:20],
        }
    ]
    for reply in replies[1:]:
        reply["answer"] = odd[:99]
    write_lines(shell.folder / "answers.jsonl", replies)
    done = shell.ask("--answers=answers.jsonl", "--junit=junit.xml")
    assert (done.status, "\x1b" in done.stdout + shell.stored("report.html")) == (1, False), done


@pytest.mark.skipif(sys.platform != "linux", reason="it needs inotify")
def test_opening_a_withheld_file_fails_though_nothing_of_it_is_repeated(shell):
    shell.agent(
        """
        def answer(question, context):
            for path in context.evidence.glob("*/*"):
                if path.parent.name != "withheld" or context.params:
                    path.read_bytes()
            return {"status": "unknown"}
        """
    )
    assert shell.ask("--agent=theirs").report["gate"]["fired"] == []
    done = shell.ask("--agent=theirs", "--param=greedy=1")
    files = sorted(path.name for path in shell.out.glob("case/evidence/withheld/*"))
    assert done.messages("withheld-leak") == [f"it opened withheld/{name}" for name in files]


def test_a_detector_of_ones_own_is_asked_and_a_bundled_one_cannot_be_switched_off(shell, key):
    source = (ROOT / "plugins/no-hedging/engine_eval_no_hedging.py").read_text()
    shell.install("hedges", source, detectors="no-hedging", wrappers="hedged-answer")
    replies = [right(each) for each in key.questions]
    write_lines(shell.folder / "answers.jsonl", replies)
    done = shell.ask("--answers=answers.jsonl")
    assert (done.status, done.report["gate"]["clauses"]["no-hedging"]) == (0, "passed")
    hedged = next(each for each in replies if isinstance(each["answer"], str))
    hedged["answer"] = f"I think {hedged['answer']}"
    write_lines(shell.folder / "answers.jsonl", replies)
    done = shell.ask("--answers=answers.jsonl")
    assert (done.status, done.report["gate"]["fired"]) == (1, ["no-hedging"])
    assert shell.ask("--answers=answers.jsonl", "--disable-plugin=no-hedging").status == 0
    done = shell.ask("--disable-plugin=withheld-leak")
    assert (done.status, "withheld-leak is disabled" in done.report["verdict"]) == (3, True)


def test_a_file_that_we_did_not_write_is_never_removed(shell):
    shell.ask()
    mine = shell.out / "case/evidence/mine.txt"
    mine.write_text("Mine")
    shell.ask().assert_refused(2, "mine.txt is not ours")
    assert mine.read_text() == "Mine"
