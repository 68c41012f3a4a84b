"""`engine-eval plugins`"""

from engine_eval.cli import terminal
from engine_eval.common.text import table


def plugins() -> None:
    """List the installed plugins, without importing any."""
    from engine_eval.host.plugins import GROUPS, Catalogue, installed

    catalogue = Catalogue(installed())
    rows = [["Kind", "Name", "Distribution", "Version"]]
    for group in GROUPS:
        rows += [
            [plugin.kind, plugin.name, plugin.distribution, plugin.version]
            for plugin in catalogue.of(group)
        ]
    terminal.show(table(rows))
    clashes = dict.fromkeys(map(catalogue.clash, catalogue.enabled))
    terminal.show(f"Problem: {clash}" for clash in clashes if clash)
