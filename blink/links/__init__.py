"""The vocabulary and the rules, free of I/O and of Scrapy."""
