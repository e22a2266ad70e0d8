"""One module for each command, named after it, whose `configure(parser)` adds its options and sets `run`.

A package lists its own `COMMANDS`. Only the chosen command's module is imported, which keeps start-up short.
"""

COMMANDS = {
    "scan": "crawl a site and report its broken links",
    "files": "check the links in documents",
    "relaunch": "check that a site's old addresses lead to the right pages",
    "health": "probe URLs and print the results as JSON",
    "service": "serve batch link checks over HTTP",
    "schedule": "show when jobs run",
    "jobs": "validate jobs and look into their history",
    "crawl": "crawl a job's site and store what it finds",
    "check": "check a job's stored links and show the results",
    "serve": "serve the dashboard and the API, and run jobs on their schedules",
    "doctor": "check the browser, the database, the jobs and their credentials",
    "completion": "print the script that makes a shell complete blink's commands",
    "alerts": "list a job's alerts, and assign, claim, hold, ignore, resolve, accept or retest them",
    "export": "write a job's work list, or redirects for its old addresses",
    "redirects": "list where a job's pages have moved, and set, accept or drop redirects",
    "notifications": "test a job's destinations, and send what waits for them",
    "user": "manage who can sign in to the dashboard",
    "db": "move a job between SQLite and PostgreSQL",
}
