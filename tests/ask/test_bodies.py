import json

import pytest

from engine_eval.ask.servers.bodies import is_a_failure, last_message
from engine_eval.host.http_client import HttpResponse


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"messages": [{"content": "first"}, {"content": "last"}]}, "last"),
        ({"input": ["first", "last"]}, "last"),
        ({"input": []}, ""),
        ({"messages": []}, ""),
        ({"messages": [], "input": []}, ""),
        ([], ""),
    ],
)
def test_a_request_shows_its_last_message_or_nothing_if_it_has_none(body, words):
    assert last_message(json.dumps(body)) == words


@pytest.mark.parametrize(
    ("choices", "has_failed"),
    [
        ([{"message": {"content": "Yes"}}], False),
        ([{"finish_reason": "content_filter"}], False),
        ([], True),
        ([{"index": 0, "message": None}], True),
        ([{"message": {}, "finish_reason": "insufficient_system_resource"}], True),
    ],
)
def test_a_completion_with_no_turn_is_the_servers_failure(choices, has_failed):
    response = HttpResponse(200, "application/json", json.dumps({"choices": choices}))
    assert is_a_failure("openai/chat/completions", response) == has_failed
