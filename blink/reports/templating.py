"""The Jinja set-up that mails and the report on a period share."""

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from blink.reports.wording import counted, printable


def templates_in(package: str) -> Environment:
    """Return the templates in a package's folder. All text is made printable, and is escaped in HTML files."""
    templates = Environment(
        loader=PackageLoader(package, "."),
        autoescape=select_autoescape(["html"]),
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    templates.filters["counted"] = counted
    return templates
