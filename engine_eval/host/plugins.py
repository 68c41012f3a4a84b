"""Finds plugins by entry point, without importing them, and chooses among them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from engine_eval.common.errors import EvalError

GROUPS = ("engines", "agents", "retrievers", "wrappers", "detectors")
OWN_DISTRIBUTION = "engine-eval"


@dataclass(frozen=True, order=True)
class Plugin:
    """One entry point of an installed package."""

    group: str
    name: str
    distribution: str
    version: str
    # The entry point's value: `module` or `module:object`.
    target: str
    # The folder that holds the distribution's metadata.
    location: Path

    @property
    def bundled(self) -> bool:
        """Whether it comes with engine-eval."""
        return self.distribution == OWN_DISTRIBUTION

    @property
    def is_loose(self) -> bool:
        """Whether it is named as `module:object`, and belongs to no package."""
        return not self.distribution

    @property
    def kind(self) -> str:
        """Its group in the singular, such as "engine"."""
        return self.group.removesuffix("s")

    def __str__(self) -> str:
        return f"{self.kind} '{self.name}' ({self.distribution} {self.version})"


def installed() -> list[Plugin]:
    """Every plugin in this environment, sorted."""
    points = entry_points()
    # Each reading of a name or version parses the distribution's whole README.
    about = cache(lambda dist: (dist.name, dist.version))
    plugins = []
    for group in GROUPS:
        for point in points.select(group=f"engine_eval.{group}"):
            if point.dist:
                location = Path(str(point.dist.locate_file(""))).resolve()
                plugins.append(Plugin(group, point.name, *about(point.dist), point.value, location))
    return sorted(plugins)


class Catalogue:
    """The installed plugins, less the disabled ones."""

    def __init__(
        self,
        plugins: Iterable[Plugin],
        disabled: Iterable[str] = (),
        *,
        ignore_unknown: bool = False,
    ) -> None:
        self.installed = list(plugins)
        off = set(disabled)
        known = {label for plugin in self.installed for label in _labels(plugin)}
        unknown = sorted(off - known)
        if unknown and not ignore_unknown:
            raise EvalError(
                f"--disable-plugin: no plugin is named '{unknown[0]}'; see: engine-eval plugins"
            )
        self.enabled = [plugin for plugin in self.installed if off.isdisjoint(_labels(plugin))]

    def of(self, group: str) -> list[Plugin]:
        """The enabled plugins of one group."""
        return [plugin for plugin in self.enabled if plugin.group == group]

    def bundled(self, group: str, name: str) -> Plugin:
        """A bundled plugin that the runner itself needs, disabled or not."""
        return next(p for p in self.installed if p.bundled and (p.group, p.name) == (group, name))

    def clash(self, plugin: Plugin) -> str | None:
        """What to tell the user when another plugin claims this one's name."""
        claims = [other for other in self.of(plugin.group) if other.name == plugin.name]
        if len(claims) < 2:
            return None
        owners = " and ".join(other.distribution for other in claims)
        stranger = next((other for other in claims if not other.bundled), plugin)
        return (
            f"the {plugin.kind} name '{plugin.name}' is claimed by {owners}; "
            f"uninstall one, or pass --disable-plugin={stranger.distribution}:{plugin.name}"
        )

    def choose(self, group: str, name: str) -> Plugin:
        """The plugin that the user means by this name."""
        plugin = next((plugin for plugin in self.of(group) if plugin.name == name), None)
        if plugin is None and (group, name) == ("engines", "real"):
            return self._real_engine()
        if plugin is None:
            choices = ", ".join(dict.fromkeys(plugin.name for plugin in self.of(group))) or "none"
            raise EvalError(f"no {group.removesuffix('s')} is named '{name}'; available: {choices}")
        if clash := self.clash(plugin):
            raise EvalError(clash)
        return plugin

    def _real_engine(self) -> Plugin:
        """The one engine that the user installed. A bundled one never stands in for it."""
        strangers = [plugin for plugin in self.of("engines") if not plugin.bundled]
        if len(strangers) > 1:
            choices = ", ".join(f"{plugin.name} ({plugin.distribution})" for plugin in strangers)
            raise EvalError(
                f"several engines are installed: {choices}; choose one with --engine=NAME"
            )
        if not strangers:
            raise EvalError(
                "no real engine is wired yet: no installed package has an entry point in the group "
                "engine_eval.engines. Install yours (pip install ./my-engine), write one with "
                "engine-eval init engine, or score the bundled one with --engine=rules"
            )
        return strangers[0]


def loose_plugin(group: str, given: str, cwd: Path) -> Plugin:
    """`given` is `module:object` or `path/to/file.py:object`.

    A module is looked for in `cwd` first.
    """
    where, _, attribute = given.rpartition(":")
    file = (cwd / where).resolve()
    folder, module = (file.parent, file.stem) if where.endswith(".py") else (cwd.resolve(), where)
    if not all(step.isidentifier() for step in f"{module}.{attribute}".split(".")):
        raise EvalError(f"'{given}' is not of the form module:object, as in my_search:retriever")
    top = module.partition(".")[0]
    if not ((folder / f"{top}.py").is_file() or (folder / top).is_dir()):
        if where.endswith(".py") or find_spec(top) is None:
            raise EvalError(f"{given}: there is no such module, in {folder} or installed")
        folder = Path(__file__).parent.parent
    return Plugin(group, given, "", "", f"{module}:{attribute}", folder)


def _labels(plugin: Plugin) -> tuple[str, str]:
    return plugin.name, f"{plugin.distribution}:{plugin.name}"
