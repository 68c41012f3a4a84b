"""Offline evaluation of software that reads private evidence and makes claims about it.

The names in `__init__.pyi` are the public API; every submodule is private. Each name is imported on
first use, so a plugin pays only for what it touches.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
