"""Fills a report's template. Every value is escaped for the template's format."""

from pathlib import Path
from typing import Any

from engine_eval.common.text import markdown, plural, without_controls

TEMPLATES = Path(__file__).with_name("templates")


def render(template: Path, /, **values: Any) -> str:
    """The template's text with these values. HTML and SVG get markup escapes, and Markdown its own."""
    import jinja2

    is_markup = template.suffix != ".md"
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, TEMPLATES]),
        autoescape=is_markup,
        finalize=None if is_markup else markdown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"plural": plural}
    return without_controls(environment.get_template(template.name).render(values))
