"""The routes of `blink serve`, one module for each group."""
