"""Results that a notebook shows, and that can be saved."""

import html
from os import PathLike
from pathlib import Path

from silvan import _native

_FORMS = {".svg": "svg", ".dot": "dot", ".gv": "dot", ".json": "json", ".txt": "text"}
_FRAME_STYLE = "width: 100%; height: 720px; resize: vertical; box-sizing: border-box; border: 1px solid #ccc"


class Drawing:
    """One tree of a model, from `draw`. A notebook shows its picture, and `print` its text."""

    def __init__(self, model: _native.Model, tree: int, depth: int | None) -> None:
        self._model = model
        self._tree = tree
        self._depth = depth

    @property
    def text(self) -> str:
        """The tree as indented rules."""
        return self._written("text")

    @property
    def svg(self) -> str:
        """The picture as an SVG document."""
        return self._written("svg")

    def save(self, path: str | PathLike[str]) -> None:
        """Write the tree in the form that the name's ending asks for: .svg, .txt, .json, or .dot for Graphviz."""
        form = _FORMS.get(Path(path).suffix.lower())
        if form is None:
            raise ValueError(f"the name of a tree's file must end in .svg, .txt, .json or .dot, unlike {path}")
        Path(path).write_bytes(self._written(form).encode())

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        # A notebook stores this beside the picture, so it is cut as the picture is.
        depth = _native.USUAL_DRAWN_DEPTH if self._depth is None else self._depth
        return _native.write_tree(self._model, self._tree, "text", depth).rstrip()

    def _repr_svg_(self) -> str:
        return self.svg

    def _written(self, form: str) -> str:
        return _native.write_tree(self._model, self._tree, form, self._depth)


class Report:
    """The page from `report`. `html` is the whole document, and `summary` and `warnings` are what opens it."""

    def __init__(self, html: str, summary: str, warnings: list[str]) -> None:
        self.html = html
        self.summary = summary
        self.warnings = warnings

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page as one HTML file, which needs no script and no network."""
        if Path(path).suffix.lower() not in (".html", ".htm", ""):
            raise ValueError(f"the name of a report's file must end in .html, unlike {path}")
        Path(path).write_bytes(self.html.encode())

    def __repr__(self) -> str:
        lines = ['<Report: a notebook shows it, and .save("report.html") writes it>', self.summary]
        return "\n".join(lines + [f"warning: {warning}" for warning in self.warnings])

    def _repr_html_(self) -> str:
        # A frame keeps the page's style apart from the notebook's. Without a base, its links would load the notebook.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return f'<iframe title="Report on a model" style="{_FRAME_STYLE}" srcdoc="{html.escape(page)}"></iframe>'
