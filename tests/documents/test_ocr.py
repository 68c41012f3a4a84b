import io

from PIL import Image, ImageDraw, ImageFont

from engine_eval.documents.finder import Finder
from engine_eval.documents.reading import read_folder
from tests.documents.files import write, zipped


def test_scans_are_read_and_a_near_miss_in_one_is_not_called_altered(tmp_path):
    scan = Image.new("RGB", (900, 200), "white")
    words = "The ferry left at nine\nwith 711 crates of salt"
    ImageDraw.Draw(scan).text((30, 30), words, "black", ImageFont.load_default(40))
    members = {}
    for name in ("a.png", "b.pdf"):
        scan.save(saved := io.BytesIO(), name[2:])
        members[name] = saved.getvalue()
    reading = read_folder(write(tmp_path, {"scans.zip": zipped(members)}))
    assert [(each.text, each.place_at(0)) for each in reading.documents] == [
        (words, "read by OCR"),
        (words, "page 1, read by OCR"),
    ]
    quotes = [(f"left at nine with {count} crates", None) for count in (711, 771)]
    found = Finder(reading.documents).find(quotes)
    assert ([each.verdict for each in found], reading.unread) == (["normalised", "uncertain"], [])
