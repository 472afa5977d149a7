"""The files that `init` and `hook install` write. In a template, `{{name}}` stands for a value."""

from pathlib import Path

TEMPLATE_FOLDER = Path(__file__).parent


def render_template(name: str, **values: str) -> str:
    """Return a template's text, with each `{{name}}` replaced by the value of that name."""
    text = (TEMPLATE_FOLDER / name).read_text("utf-8")
    for key, value in values.items():
        text = text.replace("{{" + key + "}}", value)
    return text
