import base64

import compressed_rtf
import pytest

from engine_eval.documents.reading import read_bytes_as, read_folder
from tests.documents.files import attachment, compound, lines_at, mbox, multipart, only, pdf, write


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("iso-8859-1", "cp1252", "“€40”"),
        ("GB2312", "gbk", "朱镕基"),
        ("ks_c_5601-1987", "cp949", "똠얌"),
        ("iso-8859-8-i", "iso-8859-8", "שלום"),
        ("iso-2022-jp", "iso-2022-jp", "会議"),
        ("utf-7", "utf-7", "Grüße"),
        ("cp932", "cp932", "①"),
        ("unknown-8bit", "utf-8", "Grüße"),
        ("", "utf-8", "Grüße"),
    ],
)
def test_a_charset_label_means_the_same_everywhere(label, codec, text):
    encoded = base64.b64encode(text.encode(codec)).decode()
    word, escaped = (
        f"=?{label}?B?{encoded}?=",
        "".join(f"%{byte:02X}" for byte in text.encode(codec)),
    )
    content = f'; charset="{label}"\nContent-Transfer-Encoding: base64\n\n{encoded}'
    parts = [
        f"Content-Type: text/plain{content}",
        f"Content-Type: text/html{content}",
        f'Content-Type: text/plain; name="{word}.txt"{content}',
        f"Content-Disposition: attachment; filename*={label}''{escaped}.md\n\nx",
    ]
    reading = read_bytes_as(
        "a.eml", f"Subject: {word}\n {word}\n{multipart('mixed', *parts)}".encode()
    )
    assert [(document.part, document.text) for document in reading.documents] == [
        (None, f"Subject: {text}{text}\n\n{text}\n{text}"),
        (f"{text}.txt", text),
        (f"{text}.md", "x"),
    ]


@pytest.mark.parametrize(
    "subject",
    [
        b"Re: Caf\xc3\xa9",
        b"Re: Caf\xe9",
        b"Re: =?utf-8?q?Caf=C3?=\r\n =?UTF-8?Q?=A9?=",
        b"Re:\r\n\t=?utf-8?b?Q2Fmw6k?=",
    ],
)
def test_a_header_however_it_was_encoded(subject):
    assert (
        only(
            "a.eml", b"Subject: %s\r\nContent-Type: text/plain; charset=latin1\r\n\r\nx" % subject
        ).title
        == "Re: Café"
    )


def test_the_headers_that_people_read_are_in_the_text():
    shown = "From: Ada <a@example.org>\nTo: b@example.org\nCc: c@example.org\nDate: 4 Mar 2024 10:00 +0000\nSubject: Rent"
    assert only("a.eml", f"\ufeffReceived: by relay\n{shown}\n\nDue.").text == f"{shown}\n\nDue."


@pytest.mark.parametrize(
    ("message", "body"),
    [
        (
            multipart("mixed", "\nBefore", "Content-Type: text/html\n\n<img src=x>", "\nAfter"),
            "Before\nAfter",
        ),
        (
            multipart("mixed", "\nSee", "Content-Type: message/rfc822\n\nSubject: s\n\nThis"),
            "See\nSubject: s\n\nThis",
        ),
        (multipart("alternative", "Content-Type: text/html\n\n<p>Rich", "\nPlain"), "Plain"),
        (multipart("alternative", "\n ", "Content-Type: text/html\n\n<p>Rich"), "Rich"),
        (multipart("signed", "\nMine", "Content-Type: application/pgp-signature\n\nx"), "Mine"),
        ("Content-Type: text/plain; format=flowed; DelSp=yes\n\nhar \nbour", "harbour"),
    ],
)
def test_all_of_a_messages_text_is_read(message, body):
    assert only("a.eml", message).text == body


def test_each_attachment_is_a_document():
    report = attachment("r.pdf", pdf(lines_at(700, "One"), lines_at(700, "Two")))
    inner = multipart("mixed", "\nInner", attachment("../n.txt", b"Note"), boundary="i")
    forwarded = f"Content-Type: message/rfc822; name=f.eml\n\n{inner}"
    rich = multipart(
        "mixed",
        "Content-Type: text/html\n\nBody",
        report,
        report,
        forwarded,
        attachment("x.7z", b"x"),
        "Content-Type: image/png\n\nx",
        boundary="r",
    )
    reading = read_bytes_as("a.eml", multipart("alternative", "\nBody", rich).encode())
    assert [
        (each.source, each.text, each.place_at(len(each.text) - 1)) for each in reading.documents
    ] == [
        ("a.eml", "Body", None),
        ("a.eml#r.pdf", "One\nTwo", "attachment r.pdf, page 2"),
        ("a.eml#r.pdf#2", "One\nTwo", "attachment r.pdf, page 2"),
        ("a.eml#f.eml", "Inner", "attachment f.eml"),
        ("a.eml#f.eml/n.txt", "Note", "attachment f.eml, attachment n.txt"),
    ]
    assert [(unread.part, unread.unknown_kind) for unread in reading.unread] == [
        ("x.7z", ".7z"),
        ("attachment-5.png", ".png"),
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_mbox_file(tmp_path, line_end):
    quoted = (
        "Message-ID: <m@example.org>\n\n>From here\n>>From there\n\nFrom the desk\nNote: this\n"
    )
    deleted = ["X-Mozilla-Status: 0009\n\nGone\n", "X-Status: D\n\nGone\n"]
    data = (
        mbox(quoted, *deleted, "X-Mozilla-Status: 0001\n\nKept\n").replace("\n", line_end).encode()
    )
    reading = read_folder(write(tmp_path, {"Inbox": data}))
    assert [(each.source, each.text, each.place_at(0)) for each in reading.documents] == [
        (
            "Inbox#m@example.org",
            "From here\n>From there\n\nFrom the desk\nNote: this\n",
            "message 1",
        ),
        ("Inbox#message-4", "Kept\n", "message 4"),
    ]
    assert (reading.skipped, reading) == ({"deleted mail": 2}, read_bytes_as("Inbox", data))


def test_deleted_mail_is_counted_and_not_read(tmp_path):
    kept = ["mail/.Sent/cur/3.host:2,S", "mail/cur/1.host:2,RS", "mail/new/2.host.example.org"]
    deleted = ["mail/cur/4.host:2,ST", "mail/.Trash/cur/5.host:2,S", "mail/.INBOX.Trash/new/6"]
    thunderbird = {
        "local/Trash": mbox("Subject: s\n\nx\n"),
        "local/Trash.msf": "",
        "town/Trash/days.txt": "Monday",
    }
    reading = read_folder(
        write(tmp_path, dict.fromkeys(kept + deleted, "Subject: s\n\nx") | thunderbird)
    )
    assert [document.file for document in reading.documents] == [*kept, "town/Trash/days.txt"]
    assert reading.skipped == {"deleted mail": 4}


def test_flowed_text_is_joined_within_one_depth_of_quoting():
    message = (
        "Content-Type: text/plain; format=flowed; delsp=yes\n\n> har \n> bour  \n> dues \nPaid"
    )
    assert only("a.eml", message).text == "> harbour dues \nPaid"


def test_an_outlook_message_with_its_attachments():
    def texts(**values):
        return {
            f"__substg1.0_{key[1:]}001F": text.encode("utf-16-le") for key, text in values.items()
        }

    inner = texts(x0037="Earlier") | {"__substg1.0_10130102": b"<p>10<sup>5</sup> tons"}
    rich = {"__substg1.0_10090102": compressed_rtf.compress(rb"{\rtf1 Only rich}")}
    stored = texts(x0037="Grüße", x0C1A="Ada", x5D01="ada@example.org", x1000="Dredging starts") | {
        "__recip_version1.0_#00000000": texts(x3001="Bo", x39FE="bo@example.org"),
        "__attach_version1.0_#00000000": texts(x3707="Gebühr.txt")
        | {"__substg1.0_37010102": b"Fees".ljust(4096)},
        "__attach_version1.0_#00000001": texts(x3001="Old") | {"__substg1.0_3701000D": inner},
        "__attach_version1.0_#00000002": texts(x3001="Rich") | {"__substg1.0_3701000D": rich},
    }
    reading = read_bytes_as("a.msg", compound(stored))
    assert [(each.part, each.text.strip()) for each in reading.documents] == [
        (
            None,
            "From: Ada <ada@example.org>\nTo: Bo <bo@example.org>\nSubject: Grüße\n\nDredging starts",
        ),
        ("Gebühr.txt", "Fees"),
        ("Old", "Subject: Earlier\n\n10⁵ tons"),
        ("Rich", "Only rich"),
    ]
