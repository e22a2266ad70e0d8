"""Pages with a text of their own, and a host that publishes them."""

import random
from string import ascii_lowercase

from tests.support.web import NOT_FOUND, file, html


def prose(seed, words=120):
    """The same words for the same seed, and next to none of another's."""
    chance = random.Random(seed)
    return " ".join("".join(chance.choices(ascii_lowercase, k=chance.randint(3, 9))) for _ in range(words))


def edited(text, share, seed=0):
    """The text with that share of it rewritten, in runs of ten words."""
    words, chance = text.split(), random.Random(seed)
    runs = [" ".join(words[start : start + 10]) for start in range(0, len(words), 10)]
    for index in chance.sample(range(len(runs)), round(share * len(runs))):
        runs[index] = prose(f"{seed} {index}", 10)
    return " ".join(runs)


def article(title, text=None, site="Hive", extra=""):
    frame = f'<header><a href="/">{site}</a></header>', f"<footer>By the people of {site}</footer>"
    main = f"<main><h1>{title}</h1><p>{prose(title) if text is None else text}</p></main>"
    return html(f"{extra}{frame[0]}{main}{frame[1]}", f"{title} | {site}")


def publish(host, pages, sitemap=False, contents=True, links=()):
    """Serve just these pages, each an answer or a title, with a home page that lists them and `links`."""
    host.routes, host.fallback = {}, NOT_FOUND
    for path, page in pages.items():
        host.add(path, article(page) if isinstance(page, str) else page)
    listed = {path: page if isinstance(page, str) else "more" for path, page in pages.items() if contents}
    items = (f'<li><a href="{href}">{text}</a>' for href, text in (listed | dict.fromkeys(links, "this")).items())
    host.add("/", article("Contents", "".join(items)))
    if sitemap:
        entries = "".join(f"<url><loc>{host.url(path)}</loc></url>" for path in pages)
        host.add("/sitemap.xml", file("application/xml", f"<urlset>{entries}</urlset>"))
