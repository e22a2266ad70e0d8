"""The one checker: every URL that blink judges goes through here."""
