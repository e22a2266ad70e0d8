"""The rows of a site's current state, and what else outlives its runs."""
