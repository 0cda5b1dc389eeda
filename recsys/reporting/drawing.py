"""One look for every plot: legible at a column's width, in grey, and to the colour-blind."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recsys.reporting.document import Plot

# Okabe and Ito's palette, without its yellow. Markers and dashes repeat what the colours say.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = "osD^vPX*"
DASHES = ["-", "--", "-.", ":"]
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E4E4E4",
    "lines.markersize": 4.5,
    "errorbar.capsize": 2.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a $ in a name stays text
}


def series(number: int, **changes: Any) -> dict[str, Any]:
    styles = {"color": COLOURS, "marker": MARKERS, "linestyle": DASHES}
    return {name: choices[number % len(choices)] for name, choices in styles.items()} | changes


@contextmanager
def plot_style() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing from font")
        yield


def new_axes(x_label: str, y_label: str, width: float = 4.2, height: float = 2.9) -> Axes:
    return Figure(figsize=(width, height), layout="constrained").add_subplot(xlabel=x_label, ylabel=y_label)


def logarithmic_x(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    low, high = axes.get_xlim()
    axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if high < 30 * low and f"{x:e}"[0] in "25" else "")


def legend_beside(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))


def finished(axes: Axes, name: str, title: str, heading: str) -> Plot:
    """`heading` is drawn in the plot, so that it names its data wherever it is pasted; `title` is its caption."""
    axes.set_title(heading, loc="left")
    figure, png, pdf = axes.get_figure(root=True), io.BytesIO(), io.BytesIO()
    assert figure is not None
    figure.savefig(png, format="png", dpi=200)
    figure.set_layout_engine("none")  # it is laid out now
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Plot(name, title, png.getvalue(), pdf.getvalue())
