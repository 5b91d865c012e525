"""Sphinx's settings for the manual."""

import re
import textwrap

from sphinx.application import Sphinx

import resample_fast

project = html_title = "resample_fast"
release = resample_fast.__version__

extensions = [
    "matplotlib.sphinxext.plot_directive",
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
]
templates_path = ["_templates"]
default_role = "py:obj"
myst_heading_anchors = 3
# Quote marks in docstrings belong to Python strings.
smartquotes = False
# Inherited docstrings link to scikit-learn's guide and glossary, which need the network.
suppress_warnings = ["ref.ref", "ref.term"]

autodoc_typehints = "none"
numpydoc_show_class_members = False

plot_formats = [("png", 160)]
plot_include_source = True
plot_html_show_formats = plot_html_show_source_link = False
plot_apply_rcparams = True
plot_rcparams = {"figure.figsize": (4.4, 3.9), "axes.titlesize": 11}

html_theme = "pydata_sphinx_theme"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_show_copyright = html_show_sourcelink = False
html_theme_options = {"header_links_before_dropdown": 6}
html_sidebars = {page: [] for page in ("tutorial", "methods", "pitfalls", "changelog")}


_EXAMPLE = re.compile(
    r"(?:<!-- picture: (?P<alt>[^\n]*) -->\n)?```python\n(?P<code>.*?)```", re.DOTALL
)


def _is_routing_method(app: Sphinx, kind: str, name: str, *_: object) -> bool | None:
    """scikit-learn generates these methods, with a page of text each."""
    return True if re.fullmatch(r"set_\w+_request|get_metadata_routing", name) else None


def _shorten_inherited(
    app: Sphinx, kind: str, name: str, member: object, options: object, lines: list[str]
) -> None:
    """scikit-learn's docstrings cite its own versions and guide, so keep their first paragraph."""
    function = getattr(member, "fget", member)
    if getattr(function, "__module__", "").startswith("sklearn") and "" in lines:
        lines[lines.index("") :] = ["This is inherited from scikit-learn.", ""]


def _draw_pictures(app: Sphinx, page: str, source: list[str]) -> None:
    """Hand a page's examples, up to its last picture, to the plot directive, which only works in reST."""
    text, parts, start = source[0], [], 0
    last_picture = text.rfind("\n<!-- picture: ") + 1
    for example in _EXAMPLE.finditer(text):
        if not last_picture or example.start() > last_picture:
            break
        # MyST parses each block alone, so the directive would give all figures the same name.
        options = (
            f":context: {'close-figs' if parts else 'reset'}\n"
            f":filename-prefix: {page}-{len(parts) // 2}\n"
            f":alt: {example['alt'] or page}\n"
        )
        body = textwrap.indent(f"{options}\n{example['code']}", "   ")
        parts += [
            text[start : example.start()],
            f"```{{eval-rst}}\n.. plot::\n{body}```",
        ]
        start = example.end()
    source[0] = "".join(parts) + text[start:]


def setup(app: Sphinx) -> None:
    app.connect("source-read", _draw_pictures)
    # It must run before numpydoc does.
    app.connect("autodoc-process-docstring", _shorten_inherited, priority=100)
    app.connect("autodoc-skip-member", _is_routing_method)
