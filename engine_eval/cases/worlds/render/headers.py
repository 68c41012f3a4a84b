"""Mail headers, as archives and forwarded messages show them."""

import base64
from html import escape

from engine_eval.cases.worlds.documents import MESSAGE_ID_SPAN, DraftReply, DraftTie
from engine_eval.cases.worlds.facts import MONTHS, WEEKDAYS, Address
from engine_eval.cases.worlds.library import library
from engine_eval.cases.worlds.render.wording import Wording

Headers = list[tuple[str, str]]
# With more than this, base64 is shorter. Each escape would also count as two words of a shared
# passage.
_MOST_ESCAPES = 2


def headers_of(
    wording: Wording,
    webmail: list[str],
    ties: list[DraftTie],
    replies: list[DraftReply],
    spans: dict[str, str],
) -> Headers:
    """The headers of one message. Adds the text of each part's span to `spans`."""
    chance, document, day = wording.chance, wording.document, wording.day

    def bystander(role: str) -> str:
        user = f"{chance.pick(library().handles)}{chance.between(10, 9999)}"
        return f"{wording.bystander(role).name} <{user}@{chance.pick(webmail)}>"

    senders = [_mailbox(tie, spans) for tie in ties if tie.markup != "mailbox-list"] or [
        bystander("sender")
    ]
    headers = [("From", senders[0]), *(("Reply-To", sender) for sender in senders[1:])]
    headers.append(("To", bystander("recipient")))
    if listed := [_mailbox(tie, spans) for tie in ties if tie.markup == "mailbox-list"]:
        headers.append(("Cc", ", ".join(chance.shuffled([*listed, bystander("copied")]))))
    subject = wording.title() if document.message_id else document.place
    headers.append(("Subject", f"Re: {subject.removeprefix('Re: ')}" if replies else subject))
    weekday, month = WEEKDAYS[day.weekday()][:3], MONTHS[day.month - 1][:3]
    headers.append(
        (
            "Date",
            f"{weekday}, {day.day} {month} {day.year} "
            f"{wording['time']}:{chance.between(10, 59)} +0000",
        )
    )
    if document.message_id:
        spans[MESSAGE_ID_SPAN] = document.message_id
        headers.append(("Message-ID", document.message_id))
    return headers + _reply_headers(replies, spans)


def headers_as_html(headers: Headers, ties: list[DraftTie]) -> str:
    """As preformatted text, unless a tie's markup asks for a table or for lines."""
    styles = {tie.markup for tie in ties}
    escaped = [(name, escape(value, quote=False)) for name, value in headers]
    if "header-table" in styles:
        rows = "\n".join(
            f'<tr><th align="right">{name}:</th><td>{value}</td></tr>' for name, value in escaped
        )
        return f"<table>\n{rows}\n</table>"
    if "header-lines" in styles:
        return "<p>" + "<br>\n".join(f"<b>{name}:</b> {value}" for name, value in escaped) + "</p>"
    return "<pre>" + "\n".join(f"{name}: {value}" for name, value in escaped) + "</pre>"


def written_address(address: Address, markup: str) -> str:
    """The address, with its host as this markup writes it."""
    host = address.host
    if markup == "upper-case-host":
        host = host.upper()
    elif markup == "punycode-host":
        host = host.encode("idna").decode()
    return f"{address.user}@{host}"


def _mailbox(tie: DraftTie, spans: dict[str, str]) -> str:
    assert isinstance(tie.account, Address)
    name, address = tie.entity.name, written_address(tie.account, tie.markup)
    if tie.markup == "encoded-header":
        name = _encoded_word(name)
    spans[tie.name_label], spans[tie.label] = name, address
    if tie.markup == "name-in-comment":
        return f"{address} ({name})"
    if tie.markup == "quoted-name" or "," in name:
        name = f'"{name}"'
    return f"{name}\n\t<{address}>" if tie.markup == "folded-header" else f"{name} <{address}>"


def _encoded_word(name: str) -> str:
    """RFC 2047. It is written here because the standard library's choices differ between Python
    versions.
    """
    data = name.encode()
    if len(data) - len(name) > _MOST_ESCAPES:
        return f"=?UTF-8?B?{base64.b64encode(data).decode()}?="
    letters = (
        chr(byte) if bytes([byte]).isalnum() else "_" if byte == 32 else f"={byte:02X}"
        for byte in data
    )
    return f"=?utf-8?Q?{''.join(letters)}?="


def _reply_headers(replies: list[DraftReply], spans: dict[str, str]) -> Headers:
    if not replies:
        return []
    spans.update((reply.label, reply.message_id) for reply in replies)
    identities, markup = [reply.message_id for reply in replies], replies[0].markup
    references = (
        "\n\t" + "\n\t".join(identities) if markup == "folded-header" else " ".join(identities)
    )
    direct = [] if markup == "references-only" else [("In-Reply-To", identities[-1])]
    return [*direct, ("References", references)]
