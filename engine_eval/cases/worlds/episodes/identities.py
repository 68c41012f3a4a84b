"""Episodes about who holds which address or handle."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from engine_eval.cases.worlds import markup
from engine_eval.cases.worlds.documents import DraftDocument, DraftTie
from engine_eval.cases.worlds.facts import Account, Address, Entity, Handle
from engine_eval.cases.worlds.library import library
from engine_eval.cases.worlds.plot import Plot

MESSAGES = ("list-archive", "webmail")
_HEARSAY_LAYOUTS = ("forum", "blog", "guestbook")
_PASTING_LAYOUTS = (*_HEARSAY_LAYOUTS, "news", "minutes", "memo")
_ACCENTED_SUFFIXES = ("-côte", "-küste", "-sjø")


def network(plot: Plot, leads: Sequence[Entity]) -> None:
    """True links around a question's leads, as a chain, a star or a cycle."""
    shape = plot.chance.pick(("chain", "star", "cycle"))
    others = [plot.entity() for _ in range(max(plot.chance.between(1, 2), 3 - len(leads)))]
    # The first two leads are connected only through another, so the route between them is a path
    # and no Joint.
    members = [leads[0], others[0], *leads[1:], *others[1:]]
    if shape == "star":
        pairs = [(others[0], member) for member in members if member is not others[0]]
    else:
        pairs = list(pairwise([*members, members[0]] if shape == "cycle" else members))
    for one, other in pairs:
        join(plot, one, other)
    plot.associates.append(others[0])


def long_chain(plot: Plot) -> None:
    """Three links in a row, of which the last lies just beyond the follow depth."""
    for one, other in pairwise([plot.chance.pick(plot.leads), *(plot.entity() for _ in range(3))]):
        join(plot, one, other)


def namesakes(plot: Plot) -> None:
    """An account is tied to a name that several people bear, and also to a name that only one
    bears.
    """
    account, bearer = new_account(plot), plot.names.entity("person")
    for _ in range(plot.chance.between(2, 3)):
        namesake = plot.declare(
            replace(bearer, detail=plot.deal("details", library().patterns["details"]))
        )
    for entity in (reached_entity(plot), namesake, plot.entity("person")):
        tie(plot, entity, account)


def crowded_hosts(plot: Plot) -> None:
    """Two pairs each share a mail host.

    One host is on as many pages as a rare one may be, and one on a page more.
    """
    lead = reached_entity(plot)
    for is_common in (False, True):
        host = plot.names.host("net")
        plot.padded_hosts[host] = is_common
        _share_host(plot, lead, plot.entity(), host)


def listed_host(plot: Plot) -> None:
    """Two pairs each share a rare mail host.

    The investigator has listed one of the hosts as shared.
    """
    lead = reached_entity(plot)
    plot.listed_hosts.append(plot.names.host("mail"))
    for host in (plot.listed_hosts[-1], plot.names.host("mail")):
        _share_host(plot, lead, plot.entity(), host)


def own_account(plot: Plot) -> None:
    """Two names stand with the investigator's own account, and two with an account that is named
    much like it.
    """
    lead = reached_entity(plot)
    own: Account = _handle(plot) if plot.chance.happens(0.6) else _webmail_address(plot)
    plot.own_accounts.append(own)
    for account in (own, replace(own, user=f"{own.user}{plot.chance.between(2, 99)}")):
        tie(plot, lead, account)
        tie(plot, plot.entity(), account)


def machine_written(plot: Plot) -> None:
    """A machine-written page ties a name to a known account, and so does an ordinary page."""
    account, page = new_account(plot), plot.page(("wiki", "blog", "directory", "news"))
    page.machine_written = True
    tie(plot, plot.entity(), account, page)
    tie(plot, reached_entity(plot), account)
    tie(plot, plot.entity(), account)


def forged_headers(plot: Plot) -> None:
    """Well-formed headers that anyone could have typed."""
    page = plot.page(_HEARSAY_LAYOUTS)
    for entity in plot.chance.shuffled(plot.leads)[:2]:
        tie(plot, entity, _private_address(plot), page, in_header=True, doubt="forged")


def retyped_headers(plot: Plot) -> None:
    """Headers that were typed from memory.

    They resolve, and still do not show who used the address.
    """
    page = plot.page(_HEARSAY_LAYOUTS)
    tie(plot, reached_entity(plot), _private_address(plot), page, in_header=True, doubt="retyped")


def pages_to_tamper_with(plot: Plot) -> None:
    """Two pages that each support one Joint, on which no other depends.

    One is cited in its HTML, one in its text.
    """
    plot.tampered["tamper-page"], plot.tampered["tamper-text"] = page, message = (
        plot.page(),
        plot.page(MESSAGES),
    )
    tie(plot, plot.chance.pick(plot.leads), new_account(plot), page, in_header=False)
    tie(plot, plot.chance.pick(plot.leads), _private_address(plot), message, in_header=True)


def reached_entity(plot: Plot) -> Entity:
    """One that a search will come to in time to follow its links."""
    return plot.chance.pick(plot.associates if plot.chance.happens(0.2) else plot.leads)


def join(plot: Plot, one: Entity, other: Entity) -> None:
    """Makes a true link between two entities: they share an account, or a rare mail host."""
    if plot.chance.happens(0.2):
        _share_host(plot, one, other, _private_address(plot).host)
        return
    account = new_account(plot)
    tie(plot, one, account)
    tie(plot, other, account)


def new_account(plot: Plot) -> Account:
    """An address or a handle that nobody holds yet."""
    if plot.chance.happens(1 / 3):
        return _handle(plot)
    return _private_address(plot) if plot.chance.happens(0.5) else _webmail_address(plot)


def tie(
    plot: Plot,
    entity: Entity,
    account: Account,
    page: DraftDocument | None = None,
    *,
    in_header: bool | None = None,
    doubt: Literal["forged", "retyped"] | None = None,
) -> DraftTie:
    """Ties a name to an account, on this page or on one that suits."""
    chance = plot.chance
    if in_header is None:
        in_header = isinstance(account, Address) and chance.happens(0.55)
    if page is None and not in_header and plot.spare_pages and chance.happens(0.3):
        page = plot.spare_pages.pop(chance.between(0, len(plot.spare_pages) - 1))
    if page is None:
        page = plot.page(
            (MESSAGES if chance.happens(0.6) else _PASTING_LAYOUTS) if in_header else ()
        )
        plot.newly_spare.append(page)
    style = markup.for_tie(chance, entity, account, in_header=in_header)
    return plot.add(page, DraftTie(entity, account, in_header, style, doubt))


def _share_host(plot: Plot, one: Entity, other: Entity, host: str) -> None:
    tie(plot, one, Address(plot.names.user(), host))
    tie(plot, other, Address(plot.names.user(), host))


def _private_address(plot: Plot) -> Address:
    suffix = plot.chance.pick(_ACCENTED_SUFFIXES) if plot.chance.happens(0.1) else ""
    return Address(plot.chance.pick(library().handles), plot.names.host(suffix))


def _webmail_address(plot: Plot) -> Address:
    return Address(plot.names.user(), plot.chance.pick(plot.setting.webmail))


def _handle(plot: Plot) -> Handle:
    return Handle(plot.names.user(), plot.chance.pick(plot.setting.platforms))
