"""Send runs to scrapyd nodes, and follow them there."""
