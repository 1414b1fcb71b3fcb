"""What libraries are called when they are installed, and the command that installs them."""

import shlex
import sys
from collections.abc import Iterable
from importlib import util

# Courses list these for working in Jupyter or making PDFs, and Otter lists some for its own use.
# They go in only if code imports them.
TOOLS = """
    conda gspread ipykernel ipylab jupyter jupyter-client jupyter-server jupyterlab jupytext
    nbclient nbconvert notebook pandoc pip playwright pypdf pypdf2 pyppeteer python wkhtmltopdf
""".split()  # noqa: SIM905
KNOWN_AS = {
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "mpl_toolkits": "matplotlib",
    "PIL": "pillow",
    "pylab": "matplotlib",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


def install_command(requirements: Iterable[str]) -> str:
    if util.find_spec("pip") is None:  # An environment that uv made has none.
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *requirements])
    return shlex.join([sys.executable, "-m", "pip", "install", *requirements])
