"""What the operating system offers."""

import os

IS_POSIX = hasattr(os, "fork")  # Windows is not, and there only `blink files` runs
