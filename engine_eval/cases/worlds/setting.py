"""What all of a world's pages have in common, planted or not: the sites, the mail providers and the
platforms.
"""

from dataclasses import dataclass

from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.facts import Platform
from engine_eval.cases.worlds.library import Layout, library
from engine_eval.cases.worlds.names import Names

_PROFILE_PATHS = ("people/", "@", "user/", "members/", "u/")


@dataclass(frozen=True, eq=False)
class Site:
    """A web site. Its pages have one layout and one style sheet."""

    name: str
    host: str
    layout: Layout
    style: str


@dataclass(frozen=True)
class Setting:
    """`sites` is by layout. `notice` is boilerplate that one page in four carries.

    `words` are in these names.
    """

    sites: dict[str, list[Site]]
    webmail: list[str]
    platforms: list[Platform]
    notice: str
    words: frozenset[str]


def draw_setting(seed: int) -> Setting:
    """The setting of the world with this seed."""
    chance = Chance("setting", seed)
    names = Names(chance)

    def site(layout: Layout) -> Site:
        word = names.word()
        host = f"{chance.pick(('www.', ''))}{word.lower()}.example.{chance.pick(('com', 'net', 'org'))}"
        return Site(
            chance.pick(layout.sites).format(word=word), host, layout, chance.pick(layout.styles)
        )

    def platform(path: str) -> Platform:
        word = names.word()
        return Platform(word, f"https://{word.lower()}.example/{path}")

    return Setting(
        sites={
            name: [site(layout) for _ in range(chance.between(2, 3))]
            for name, layout in library().layouts.items()
        },
        webmail=[names.host(suffix) for suffix in ("mail", "post", "-online")],
        platforms=[
            platform(path) for path in chance.shuffled(_PROFILE_PATHS)[: chance.between(1, 3)]
        ],
        notice=chance.pick(library().phrases["notices"]),
        words=frozenset(names.taken),
    )
