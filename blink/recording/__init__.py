"""Between the spiders and the store: a job's run is opened, written down and closed here."""
