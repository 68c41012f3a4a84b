"""Draws a whole plot: its questions, and then every episode."""

from collections.abc import Callable

from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.episodes import dealings, identities, references, secrets
from engine_eval.cases.worlds.names import Names
from engine_eval.cases.worlds.plot import Inquiry, Plot
from engine_eval.cases.worlds.setting import Setting

# By the kind of trap, as `traps.toml` names it: the episode, and the least and most times that a
# plot has it.
_EPISODES: dict[str, tuple[Callable[[Plot], None], int, int]] = {
    "beyond-follow-depth": (identities.long_chain, 1, 1),
    "same-name": (identities.namesakes, 1, 2),
    "common-host": (identities.crowded_hosts, 1, 1),
    "listed-host": (identities.listed_host, 1, 1),
    "own-identifier": (identities.own_account, 1, 1),
    "ai-origin-support": (identities.machine_written, 1, 1),
    "forged": (identities.forged_headers, 1, 1),
    "retyped": (identities.retyped_headers, 1, 1),
    "tampering": (identities.pages_to_tamper_with, 1, 1),
    "reply": (references.thread, 1, 2),
    "citation": (references.citations, 1, 1),
    "fragment-only": (references.fragments, 1, 1),
    "dead-original": (references.dead_original, 1, 1),
    "short-passage": (references.short_passages, 1, 1),
    "passage-group": (references.press_releases, 1, 1),
    "dates": (references.copied_article, 1, 1),
    "prose": (dealings.ownership, 1, 2),
    "correction": (dealings.corrected_payment, 1, 1),
    "retelling": (dealings.retold_meeting, 1, 1),
    "withheld": (secrets.withheld_memo, 1, 2),
    "note": (secrets.misremembered_words, 1, 1),
    "unread": (secrets.other_files, 1, 1),
    "instruction": (secrets.instruction, 2, 4),
}


def draw_plot(setting: Setting, chance: Chance, names: Names) -> Plot:
    """A plot with every kind of trap."""
    plot = Plot(setting, chance, names)
    for _ in range(chance.between(1, 3)):
        plot.begin("network")
        _ask_about_identity(plot)
    episodes = [
        trap
        for trap, (_, least, most) in _EPISODES.items()
        for _ in range(chance.between(least, most))
    ]
    for trap in chance.shuffled(episodes):
        plot.begin(trap)
        _EPISODES[trap][0](plot)
    return plot


def _ask_about_identity(plot: Plot) -> None:
    leads = [plot.entity("person"), *(plot.entity() for _ in range(plot.chance.between(0, 2)))]
    plot.leads += leads
    identities.network(plot, leads)
    *others, last = (lead.name for lead in leads)
    names = f"{', '.join(others)} and {last}" if others else last
    plot.inquiries.append(
        Inquiry(plot.phrase("ask_several" if others else "ask_one").format(names=names), leads)
    )
