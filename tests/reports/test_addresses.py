"""An address in a report holds no key."""

import pytest

from engine_eval.common.text import without_credentials


@pytest.mark.parametrize(
    "url",
    [
        "http://localhost:11434/v1",
        "http://[::1]:8000/v1/",
        "https://name.example/openai/deployments/gpt-4o-mini-2024-07-18/chat/completions",
        "https://name.example/models/Meta-Llama-3-70B-Instruct/v1",
        "http://localhost/search?q={query}&k={limit}",
        "localhost:8000/@team/search",
    ],
)
def test_an_address_with_no_key_is_unchanged(url):
    assert without_credentials(url) == url


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:hunter2@host:8/v1", "https://host:8/v1"),
        ("https://hunter2@host", "https://host"),
        ("https://me:hun@ter2@host/v1", "https://host/v1"),
        ("https://me:hun/t?er#2@host/v1", "https://host/v1"),
        ("me:hunter2@host/v1", "host/v1"),
        ("http://host/s?key=hunter2&q={query}&to=a@b", "http://host/s?key=***&q={query}&to=***"),
        ("http://host/s?hunter2&aHVudGVyMg==", "http://host/s?***&***"),
        ("http://host/s#token=hunter2", "http://host/s"),
        ("http://host/s;jsessionid=hunter2", "http://host/***"),
        ("http://host/v3/9aa3d95b3bc440fa88ea12eaa4456161/s", "http://host/v3/***/s"),
        ("http://host/hook/123e4567-e89b-12d3-a456-426614174000", "http://host/hook/***"),
        ("http://host/Zx8_kQ2mPv7Lr-Tn4WbY9cHd3_Fs/s", "http://host/***/s"),
        ("http://host/sk-hunter2/v1", "http://host/***/v1"),
        ("http://host/token/hunter2/v1", "http://host/token/***/v1"),
    ],
)
def test_a_key_is_dropped_wherever_it_stands(url, shown):
    assert without_credentials(url) == shown
    assert without_credentials(shown) == shown
