"""The bundle's two scripts start this."""

import sys
from pathlib import Path

from ottermark.gradescope.runner import rehearse, run

action = rehearse if sys.argv[1] == "--rehearse" else run
action(Path(sys.argv[-1]).resolve())
