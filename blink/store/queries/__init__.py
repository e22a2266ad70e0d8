"""Read a site's state, or what one run observed, with one set of queries."""
