"""`blink jobs`."""

COMMANDS = {
    "validate": "find the mistakes in a job, or in every job of the jobs root",
    "show": "print a job with its defaults filled in and its credentials masked",
    "init": "write a job file for a site",
    "history": "list a job's runs, newest first",
    "pages": "list the pages of a crawl",
    "external-links": "list the external links of a crawl",
    "pages-diff": "list the pages that appeared or disappeared in a crawl",
    "external-links-diff": "list the external links that appeared or disappeared in a crawl",
    "external-link-sources": "list the pages that hold a link",
    "pages-content-metrics": "list how much each page's text changed",
    "page-text": "print the main text of a page",
    "db-stats": "count what a job has stored",
    "purge": "delete runs, after a preview",
}
