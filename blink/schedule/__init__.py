"""When jobs run, here or on scrapyd."""
