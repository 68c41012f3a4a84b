"""Real servers on loopback: LightRAG with uploads, and Ollama with its default context.

Each is skipped unless its program is on the PATH. The models behind them are scripted.
"""

import json
import os
import re
import shutil
import subprocess
import time
import zlib
from importlib.resources import files
from urllib.request import Request, urlopen

import pytest

from benches.test_ask import ask
from engine_eval.ask.case.building import CaseChoice, build_case
from engine_eval.services.description import READY_MADE, describe_service
from tests.ask.scripted import Response, asked_about, knowing, model_server, said
from tests.ask.services import free_port, in_prose, running

SMALL = ("--questions=12", "--documents=40")
OWN_QUESTION = "Who rows the ferry?"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def fetch(url, value=None):
    body = None if value is None else json.dumps(value).encode()
    return json.load(urlopen(Request(url, body, {"content-type": "application/json"})))


def embedding(text):
    counts = [0.01] * 64
    for word in re.findall(r"\w+", text.lower()):
        counts[zlib.crc32(word.encode()) % 64] += 1
    return counts


@needs("lightrag-server")
def test_lightrag(tmp_path, row):
    """Its model gives the key's answers as prose, and marks the references that hold
    their facts.
    """
    formats = describe_service(READY_MADE / "lightrag.toml", None).formats
    choice = CaseChoice(variant="world:1", questions=12, documents=40, formats=formats)
    key, port = build_case(choice, tmp_path / "case").key, free_port()

    def model(request):
        if request.path.endswith("/embeddings"):
            data = [{"embedding": embedding(each), "index": 0} for each in request.body["input"]]
            return Response({"data": data, "model": "e", "usage": {"total_tokens": 1}})
        references = re.findall(r"(?m)^\[(\d+)\] engine-eval-\w+-(\S+)$", request.text)
        if not references:
            return said("<|COMPLETE|>")
        if OWN_QUESTION in request.text:
            return said(f"Jun [{references[0][0]}]")
        question = asked_about(key, request)
        needed = {each.source.split("/")[-1] for need in question.needs for each in need.passages}
        return said(
            in_prose(question, "".join(f"[{n}]" for n, file in references if file in needed))
        )

    (tmp_path / ".env").touch()
    suite = tmp_path / "suite"
    (suite / "evidence").mkdir(parents=True)
    (suite / "evidence/ferry.txt").write_text("Jun rows the ferry.")
    (suite / "questions.csv").write_text(f"question,answer\n{OWN_QUESTION},Jun\n")
    with model_server(model) as server:
        variables = {
            f"{part}_{name}": value
            for part in ("LLM", "EMBEDDING")
            for name, value in {
                "BINDING": "openai",
                "BINDING_HOST": server.url,
                "BINDING_API_KEY": "none",
                "MODEL": "m",
            }.items()
        }
        variables |= {"HOST": "127.0.0.1", "PORT": str(port), "EMBEDDING_DIM": "64"}
        # LlamaIndex comes with the vocabulary that LightRAG would download.
        cache = files("llama_index.core") / "_static/tiktoken_cache"
        variables |= {"TIKTOKEN_CACHE_DIR": str(cache), "COSINE_THRESHOLD": "0"}
        with running(["lightrag-server"], port, tmp_path, **variables) as url:
            params = (
                "--param=mode=naive",
                "--param=chunk_top_k=100",
                "--param=max_total_tokens=200000",
            )
            for name, flags in {"a world": SMALL, "a suite": [f"--suite={suite}"]}.items():
                report = ask(tmp_path / name, "--service=lightrag", f"--url={url}", *flags, *params)
                while fetch(f"{url}/documents/pipeline_status")["busy"]:
                    time.sleep(0.2)
                left = fetch(f"{url}/documents/status_counts")["status_counts"]["all"]
                outcome = (report["exitCode"], report["measures"]["grounded"]["value"], left)
                measured = f"{report['verdict']}; {left} documents left behind"
                work = f"The key of {name} as prose, with LightRAG's chunks"
                row(work, "", measured, "all grounded", outcome == (0, 1, 0))


@needs("ollama")
def test_ollama(tmp_path, row):
    """Ollama fits each prompt to its context, and a model that is always right answers what is
    left.
    """
    from huggingface_hub import hf_hub_download

    weights = tmp_path / "weights"
    for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name, local_dir=weights)
    template = (
        "{{ .Tools }}{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content "
        "}}<|im_end|>{{ end }}"
    )
    (tmp_path / "Modelfile").write_text(f'FROM {weights}\nTEMPLATE """{template}"""')
    choice = CaseChoice(variant="world:1", questions=12, documents=40)
    key, port, cut = build_case(choice, tmp_path / "case").key, free_port(), []
    variables = {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1", "HOME": str(tmp_path)}
    with running(["ollama", "serve"], port, tmp_path, **variables) as url:
        subprocess.run(
            ["ollama", "create", "smol"], cwd=tmp_path, env=os.environ | variables, check=True
        )
        hello = {"model": "smol", "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
        fingerprint = fetch(f"{url}/v1/chat/completions", hello)["system_fingerprint"]

        def model(request):
            if request.path == "/api/ps":
                return Response(fetch(url + request.path))
            rendered = fetch(url + request.path, {**request.body, "_debug_render_only": True})
            prompt = rendered["_debug_info"]["rendered_template"]
            is_whole = all(
                (each.get("content") or "") in prompt for each in request.body["messages"]
            )
            cut.append(not is_whole)
            response = knowing(key)(request) if is_whole else said("What was the question?")
            response.body["system_fingerprint"] = fingerprint
            return response

        with model_server(model) as server:
            report = ask(tmp_path / "out", "--model=smol", server.flags[1], *SMALL)
    measured = f"{report['verdict']}; Ollama cut {sum(cut)} of {len(cut)} requests"
    row(
        "reader in Ollama's default context",
        "",
        measured,
        "all grounded",
        report["measures"]["grounded"]["value"] == 1,
    )
