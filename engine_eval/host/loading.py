"""Imports one plugin into a pluggy manager of its own, so that a broken one hides no other."""

from pkgutil import resolve_name

import pluggy

from engine_eval.contract import hooks

_SPECS: dict[str, tuple[type, tuple[str, ...]]] = {
    "engines": (hooks.EngineHooks, ("open_engine",)),
    "agents": (hooks.AgentHooks, ("open_agent",)),
    "retrievers": (hooks.RetrieverHooks, ("open_retriever",)),
    "wrappers": (hooks.WrapperHooks, ()),
    "detectors": (hooks.DetectorHooks, ("name_controls",)),
}


class PluginError(Exception):
    """A plugin cannot be used. The message names it."""


def load(group: str, name: str, target: str) -> pluggy.HookRelay:
    """Imports a plugin, and checks that it has the hooks that its group needs."""
    manager = pluggy.PluginManager(hooks.PROJECT)
    # One module may serve several groups, so every hook is known here, and only a misspelt one is
    # not.
    for specs, _ in _SPECS.values():
        manager.add_hookspecs(specs)
    label = f"{group.removesuffix('s')} '{name}'"
    try:
        manager.register(resolve_name(target), name)
        manager.check_pending()
    except (Exception, SystemExit) as error:
        raise PluginError(f"{label} failed to load: {type(error).__name__}: {error}") from error
    specs, required = _SPECS[group]
    offered = [hook for hook in vars(specs) if not hook.startswith("_")]
    missing = [hook for hook in offered if not implements(manager.hook, hook)]
    lacks_detection = {"detect", "detect_reply"} <= set(missing)
    if missing == offered or set(missing) & set(required) or lacks_detection:
        raise PluginError(
            f"{label} has no {' or '.join(missing)} function marked @engine_eval.hookimpl"
        )
    return manager.hook


def implements(relay: pluggy.HookRelay, hook: str) -> bool:
    """Whether the loaded plugin has this hook."""
    return bool(getattr(relay, hook).get_hookimpls())
