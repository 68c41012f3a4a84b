"""Where the bundled fixtures and key are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
CHECKOUT = PACKAGE.parent if (PACKAGE.parent / "rust" / "bindings").is_dir() else None
# An editable install leaves a copy in `_data` that goes stale, so a checkout reads the originals.
DATA = CHECKOUT or PACKAGE / "_data"
