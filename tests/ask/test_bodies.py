import json

import pytest

from engine_eval.ask.servers.bodies import last_message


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
