"""`blink check`."""

COMMANDS = {
    "run": "request every known link of the site again",
    "show": "show the current verdict on each link",
    "page": "read one page again, and check its failing links",
    "ignore": "keep chosen links from counting as failures",
}
