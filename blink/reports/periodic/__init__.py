"""The report on a period, for a client or a manager who does not sign in."""
