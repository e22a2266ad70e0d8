"""Apply a run or a retest to a site's state. `apply.py` is the way in."""
