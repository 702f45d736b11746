"""`python -m gostyle`."""

import sys

from gostyle.cli import main

sys.exit(main())
