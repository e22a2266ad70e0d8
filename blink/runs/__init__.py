"""Whole runs: a scan, a job's crawl or check, or a checker that stays open."""
