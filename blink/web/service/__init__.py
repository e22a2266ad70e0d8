"""The routes of `blink service`."""
