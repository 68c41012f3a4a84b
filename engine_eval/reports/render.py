"""Fills a report's template. Every value is escaped for the template's format."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine_eval.common.text import markdown, plural, without_controls

if TYPE_CHECKING:
    import jinja2

TEMPLATES = Path(__file__).with_name("templates")


def render(template: Path, /, **values: Any) -> str:
    """The template's text with these values.

    HTML and SVG get markup escapes, and Markdown its own.
    """
    environment = _environment(template.parent, is_markup=template.suffix != ".md")
    return without_controls(environment.get_template(template.name).render(values))


@cache
def _environment(folder: Path, *, is_markup: bool) -> "jinja2.Environment":
    """Kept, so that a batch compiles each template once."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, TEMPLATES]),
        autoescape=is_markup,
        finalize=None if is_markup else markdown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"plural": plural}
    return environment
