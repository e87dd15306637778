"""HTML pages that are one file and open offline."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from marineguard_pipeline.core.figures import figure
from marineguard_pipeline.core.store import replacing
from marineguard_pipeline.reports import palette, words

_HERE = Path(__file__).parent


def data_url(content: bytes, kind: str = "image/png") -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def write_page(template: str, path: Path, *, title: str, simulated: bool, **values: Any) -> None:
    """Fills a template that extends `page.html`. Every value is escaped."""
    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"palette": palette, "static": _static}
    templates.filters |= {
        "figure": figure,
        "data_url": data_url,
        "whole": "{:,.0f}".format,
        "words": words.words,
        "label": words.label,
        "percent": words.percent,
    }
    html = templates.get_template(template).render(title=title, simulated=simulated, **values)
    with replacing(path) as draft:
        draft.write_text(html, encoding="utf-8")


def _static(name: str) -> Markup:
    return Markup((_HERE / "static" / name).read_text(encoding="utf-8"))
