"""`python -m rbmscope` is the `rbmscope` command."""

import sys

from ._command import main

sys.exit(main())
