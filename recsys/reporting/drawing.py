"""One look for every plot: legible at a column's width, in grey, and to the colour-blind."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from recsys.reporting.comparison import Setting
from recsys.reporting.document import CUT_SHORT, Plot

# Okabe and Ito's palette, without its yellow. Markers and dashes repeat what the colours say.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = "osD^vPX*"
DASHES = ["-", "--", "-.", ":"]
BARS = "bars are the standard deviation over seeds"
MOST_CURVES = 12
WIDTH = 4.2  # inches: still legible at a paper's column or on a phone
LETTERS = 66  # of a legend, across that width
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


def new_axes(x_label: str, y_label: str, width: float = WIDTH, height: float = 2.9) -> Axes:
    return Figure(figsize=(width, height), layout="constrained").add_subplot(xlabel=x_label, ylabel=y_label)


def logarithmic_x(axes: Axes) -> None:
    """Makes the x axis logarithmic, with at least two labelled ticks."""
    axes.set_xscale("log")
    low, high = axes.dataLim.intervalx
    steps = (1, 2, 5) if high < 300 * low else (1,)
    ticks = LogLocator(subs=steps, numticks=100).tick_values(low / 10, high * 10)
    first, last = ticks[ticks <= low].max(), ticks[(ticks >= high) & (ticks > low)].min()
    if np.count_nonzero((ticks >= low) & (ticks <= high)) > 1:
        first, last = low, high
    axes.set_xticks(ticks[(ticks >= first) & (ticks <= last)])
    axes.set_xlim(first / 1.2, last * 1.2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")


def legend_below(axes: Axes) -> None:
    """Adds the legend below the plot, and enlarges the figure to hold it."""
    figure, (handles, labels) = axes.get_figure(root=True), axes.get_legend_handles_labels()
    assert figure is not None
    if labels:
        columns = max(1, min(len(labels), LETTERS // (max(map(len, labels)) + 9)))
        lines = [x.lines[0] if isinstance(x, ErrorbarContainer) else x for x in handles]  # bars would hide a marker
        figure.legend(lines, labels, loc="outside lower center", ncols=columns, columnspacing=1.2)
        figure.set_figheight(figure.get_figheight() + 0.18 * math.ceil(len(labels) / columns))


def marked(label: str, settings: Iterable[Setting | None]) -> str:
    return label + CUT_SHORT * any(setting and setting.is_cut_short for setting in settings)


def caption(title: str, notes: Iterable[str]) -> str:
    return " ".join([f"{title}.", *dict.fromkeys(notes)])


def finished(axes: Axes, name: str, topic: str, title: str, heading: str) -> Plot:
    """`heading` is drawn in the plot, so that it names its data wherever it is pasted; `title` is its caption."""
    axes.set_title(textwrap.fill(heading, 54), loc="left")
    figure, png, pdf = axes.get_figure(root=True), io.BytesIO(), io.BytesIO()
    assert figure is not None
    figure.savefig(png, format="png", dpi=200)
    figure.set_layout_engine("none")  # it is laid out now
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Plot(name, title, topic, png.getvalue(), pdf.getvalue())
