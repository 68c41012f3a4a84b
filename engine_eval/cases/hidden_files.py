"""The files that give a Case's answers away. The guard hides them wherever it finds them."""

from engine_eval.host.hiding import HiddenFiles

SUITE = HiddenFiles(
    marks=("pages.toml", "key"), names=("key", "pages.toml", "pages", "variants", "filler.toml")
)
# A checkout of this project holds the bundled suite, and copies of it in build products and stored
# samples.
CHECKOUT = HiddenFiles(
    marks=("engine_eval", "key", "fixtures"),
    names=("key", "fixtures", "target", "dist", "build", "tests/released"),
)
RULES = (SUITE, CHECKOUT)
