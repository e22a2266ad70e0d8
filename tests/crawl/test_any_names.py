"""No name hides a page: on finite sites, blink finds every dead link that a plain exhaustive crawl finds."""

import random
from urllib.parse import urljoin

import pytest

from blink.links import actions
from blink.links.urls import resolve
from tests.support.web import file, html

# Beside the verbs, the names that applications give to tools, sessions, calendars and pagers.
SUSPECT = sorted(
    actions.ALL_VERBS
    | actions.COMMAND_PARAMETERS
    | actions._OWNED_THINGS
    | {"idx", "sid", "session", "PHPSESSID", "sort", "print", "rev", "replytocom", "page", "year", "calendar", "admin"}
)


def random_site(chance):
    """Return pages by address, each as its head, its text and its links."""

    def word():
        return "".join(chance.choices("bdfgklmnprstvaeiou", k=chance.randint(3, 8)))

    def name():
        return chance.choice(SUSPECT) if chance.random() < 0.6 else word()

    def section():
        value = chance.choice(
            [str, lambda n: str(2000 + n), lambda n: f"{n:016x}", lambda n: word(), lambda n: f"{name()}-{n}"]
        )
        path = "".join(f"/{name()}" for _ in range(chance.randint(1, 3))) + chance.choice(["", "/", ".php"])
        fixed = "".join(f"&{name()}={chance.choice([name(), '1'])}" for _ in range(chance.randrange(3)))
        form = chance.choice(
            [f"{path}?{name()}={{}}{fixed}", f"{path.rstrip('/')}/{{}}", f"{path.rstrip('/')}/{{}}/{name()}"]
        )
        return path, [form.format(value(n)) for n in range(chance.choice([3, 12, 40]))]

    pages = {"/": []}
    for index, members in (section() for _ in range(6)):
        pages[chance.choice(list(pages))].append(index)
        pages.setdefault(index, [])
        layout, linked = chance.choice(["list", "chain", "tree", "views"]), [index]
        holders = chance.choices(list(pages), k=len(members))
        for n, member in enumerate(members):
            if layout == "views":
                member = (
                    holders[n] + "?&"["?" in holders[n]] + members[0].rpartition("?")[2].strip("/").replace("/", "=", 1)
                )
            holder = {"list": index, "chain": linked[-1], "tree": linked[n // 2], "views": holders[n]}[layout]
            pages[holder].append(member)
            pages.setdefault(member, [])
            linked.append(member)
    for links in pages.values():
        links += [f"/{word()}-{word()}"] * (chance.random() < 0.15) + chance.sample(list(pages), 1)
    heads = ["", "", '<meta name="robots" content="noindex,nofollow">', '<link rel="canonical" href="/">']
    return {
        address: (chance.choice(heads), " ".join(word() for _ in range(12)), links)
        for address, links in pages.items()
        if address == "/" or chance.random() > 0.03
    }


def crawl_everything(pages, base):
    due, seen, dead = ["/"], {"/"}, set()
    for address in due:
        if address not in pages:
            dead.add(urljoin(base, address))
            continue
        new = [link for link in dict.fromkeys(pages[address][2]) if link not in seen]
        seen.update(new)
        due += [link for link in new if not actions.action_sign(resolve(link, base))]
    return dead


@pytest.mark.parametrize("seed", range(20))
def test_no_name_hides_a_page(site, scan, seed):
    chance = random.Random(seed)
    pages = random_site(chance)
    for address, (head, text, links) in pages.items():
        items = (
            f'<li><a rel="{chance.choice(["", "nofollow"])}" href="{link}">Page {n}</a>' for n, link in enumerate(links)
        )
        site.add(address, html(f"<p>{text}</p><ul>{''.join(items)}</ul>", head=head))
    site.add("/robots.txt", file("text/plain", ""))

    scanned = scan(site)

    assert (crawl_everything(pages, site.url()) - scanned.broken.keys(), scanned.incomplete) == (set(), [])
