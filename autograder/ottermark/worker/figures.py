"""A Matplotlib backend that closes figures when Jupyter's does, and draws them only on request."""

import base64
import io
from typing import Any

from IPython.core.getipython import get_ipython
from matplotlib._pylab_helpers import Gcf
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

FigureCanvas = FigureCanvasAgg


def show(*_: Any, **__: Any) -> None:
    shell: Any = get_ipython()  # A program that the notebook starts has none.
    try:
        for manager in Gcf.get_all_fig_managers():
            if shell and shell.outputs.wanted and manager.canvas.figure.axes:
                shell.outputs.display("display_data", picture(manager.canvas.figure))
    finally:
        Gcf.destroy_all()


def picture(figure: Figure) -> dict[str, str]:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=80, bbox_inches="tight")
    return {"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": repr(figure)}
