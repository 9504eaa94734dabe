"""`python -m marlr_core`, for when the `marlr` command is not on the PATH."""

import sys

from marlr_core.cli.main import main

sys.exit(main())
