"""What each run observed: its pages, their links and texts, and its verdicts."""
