import pytest

from engine_eval.documents.readers import pictures


@pytest.fixture(autouse=True)
def without_ocr(request, monkeypatch):
    """OCR is slow, so its extra is hidden from every test but those of OCR."""
    if request.path.name != "test_ocr.py":
        monkeypatch.setattr(pictures, "find_spec", lambda _: None)
    pictures.has_ocr.cache_clear()
    yield
    pictures.has_ocr.cache_clear()
