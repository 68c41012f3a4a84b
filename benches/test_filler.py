from benches import python_filler
from engine_eval import _native

BLOCKS = [
    ("top", '<nav><a href="/account">Signed in as %USER%</a></nav>', 5, 1),
    ("body", "<p>Subscribe for more — it’s free.</p>", 7, 0),
    ("bottom", "<footer>© Example Press</footer>", 2, 0),
]


def test_beside_python(compare):
    numbers = range(2000)

    def ours():
        return _native.Filler(BLOCKS).pages(numbers)

    def baseline():
        return python_filler.pages(BLOCKS, numbers)

    assert ours() == baseline()
    compare("Filler, 2,000 pages", "the same in Python", ours, baseline, faster=20)
