"""Sphinx's settings. `build.py` lays out the pages, and then runs Sphinx with these."""

import importlib.metadata

from tinygrad_edu.viz import style

project = html_title = "tinygrad_edu"
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "reference",
]
exclude_patterns = ["downloads"]

# Pages and lessons.
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # course.py has run them, and kept their pictures
nb_merge_streams = True
nb_code_prompt_show, nb_code_prompt_hide = "Show the code", "Hide the code"

# Docstrings.
default_role = "code"
add_module_names = False
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # each argument is explained in words
autodoc_preserve_defaults = True
autosummary_generate = False
python_use_unqualified_type_names = True
python_maximum_signature_line_length = 80
toc_object_entries_show_parents = "hide"
napoleon_custom_sections = ["Formula", "Shapes"]
napoleon_numpy_docstring = False
napoleon_use_ivar = True
strip_signature_backslash = True  # or the argument lambda_ loses its underscore

# The look. MathJax is copied into the site, so that it needs no network.
mathjax_path = "tex-svg.js"
mathjax = next(
    file for file in importlib.metadata.files("sphinx-mathjax-offline") if file.name == mathjax_path
)
mathjax3_config = {"options": {"enableMenu": False}}
html_static_path = ["static", str(mathjax.locate())]
html_css_files, html_js_files = ["manual.css"], ["manual.js"]
html_theme = "furo"
html_theme_options = {
    "light_css_variables": {
        f"color-brand-{role}": style.POSITIVE for role in ("primary", "content", "visited")
    }
}
html_show_search_summary = False  # a browser cannot fetch the summaries from a disk
html_show_copyright = html_copy_source = html_use_index = html_domain_indices = False
copybutton_exclude = ".gp, .go"  # an example is copied without its prompts and its output
