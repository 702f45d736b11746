"""What other programs need to use the scanner's board. `gostyle.analysis.board` has the Python class."""

from pathlib import Path

import gostyle._core
from gostyle._core.patterns.live import IllegalMoveError, MoveFeatures

__all__ = ["IllegalMoveError", "MoveFeatures", "get_include"]


def get_include() -> str:
    """Return the directory of gostyle's `.h` and `.pxd` headers, for the C compiler's include path."""
    return str(Path(gostyle._core.__file__).parent)
