import json
import random
import re
from string import ascii_lowercase

import pytest


def words(seed, count):
    chooser = random.Random(seed)
    return ["".join(chooser.choices(ascii_lowercase, k=7)) for _ in range(count)]


def links(*hrefs):
    return "".join(f"[a](<{href}>)\n\n" for href in hrefs)


def verdicts(folder, *flags):
    return {source["href"]: link["verdict"] for link in folder.links(*flags) for source in link["sources"]}


def faults(folder, *flags):
    return {href: verdict for href, verdict in verdicts(folder, *flags).items() if verdict != "ok"}


def notes(folder, *flags):
    return " ".join(json.loads(folder.offline("--format=json", *flags).stdout)["summary"]["notes"])


# The path of a page, and how its neighbour links to it. A is a folder at the top, and B one of pages.
LAYOUTS = [
    ("A/B/PAGE.md", "/B/PAGE", "/ leads to A"),
    ("A/src/B/PAGE.mdx", "/manual/B/PAGE/", "/manual/ leads to A/src"),
    ("A/B/PAGE/index.md", "/B/PAGE.html", "drop the extension"),
    ("A/02-B/10-PAGE.md", "/B/PAGE", "the order number"),
    ("A/B/2024-01-02-7PAGE.md", "/B/7PAGE/", "the order number"),
    ("A/(group)/B/PAGE/page.mdx", "/B/PAGE", "/ leads to A"),
    ("A/B/The PAGE.md", "/B/the-PAGE", "lower case"),
    ("A/B/PAGE.md", "../PAGE/", "the page's own address"),
    ("A/B/PAGE.md", "B/PAGE", "start at the root"),
]


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(("path", "href", "said"), LAYOUTS)
def test_addresses_are_learnt_whatever_the_names(folder, seed, path, href, said):
    top, section, gone, *pages = words(seed, 15)

    def filled(pattern, page=""):
        return pattern.replace("PAGE", page).replace("A", top).replace("B", section)

    files = {
        filled(path, page): "## Lid\n\n" + links(filled(href, pages[at - 1]) + "#lid") for at, page in enumerate(pages)
    }
    dead = [filled(href, gone), filled(href, pages[3]) + "#roof"]
    files[filled(path, pages[0])] += links(*dead)
    folder.write(files).git("init")

    assert faults(folder) == dict.fromkeys(dead, "broken")
    assert filled(said) in notes(folder)
    # One page is judged as it is among the others.
    assert faults(folder, filled(path, pages[0])) == dict.fromkeys(dead, "broken")


def test_the_public_folder_and_addresses_in_front_matter_are_learnt(folder):
    public, *names = words(3, 7)
    folder.write({f"web/{public}/img/{name}.png": "" for name in names})
    folder.write({f"web/posts/{at}.md": f"---\npermalink: /news/{name}/\n---\n" for at, name in enumerate(names)})
    folder.write(
        {"web/a.md": links(*(f"/img/{name}.png" for name in [*names, "gone"]), *(f"/news/{name}" for name in names))}
    )

    assert faults(folder) == {"/img/gone.png": "broken"}
    assert f"files under / are in web/{public}" in notes(folder)


@pytest.mark.parametrize(
    ("anchor", "other"),
    [
        ("{}-ph-2", "{}.ph-2"),
        ("{}.ph-2", "{}-ph-2"),
        ("{}ph_2", "{}-ph-2"),
        ("{}pH-2", "{}-ph-2"),
        ("{}-pH-2", "{}ph_2"),
    ],
)
def test_the_slug_rule_is_learnt(folder, anchor, other):
    names = words(4, 8)
    page = "".join(f"## {name}.pH 2\n\n" + links(f"#{anchor.format(name)}") for name in names)
    dead = [f"#{other.format(names[0])}", "#roof"]

    assert faults(folder.write({"docs/a.md": page + links(*dead)})) == dict.fromkeys(dead, "broken")


def test_where_no_rule_fits_links_are_unverified_and_one_note_says_what_to_set(folder):
    hrefs = [f"/{name}/{name[::-1]}" for name in words(5, 8)]
    folder.write({"docs/a.md": links(*hrefs, "b.md", "gone.md"), "docs/b.md": ""})

    assert faults(folder) == dict.fromkeys(hrefs, "unverified") | {"gone.md": "broken"}
    assert notes(folder).count("Set --root") == 1


def test_pages_and_anchors_that_a_build_may_add_are_unverified(folder):
    names = words(6, 12)
    folder.write({f"docs/guide/{name}.md": "## Lid\n\n" + links(f"/guide/{name}#lid") for name in names})
    made = ["/pricing", "/api/hive", "/guide/cli#run", "/guide/cli#stop"]
    folder.write({"docs/guide/cli.md": "{% commands %}\n\n" + links(*made, "/guide/gone")})

    assert faults(folder) == dict.fromkeys(made, "unverified") | {"/guide/gone": "broken"}


@pytest.mark.parametrize("own", ["{#%s}", "[#%s]", "{/*%s*/}", "{/* #%s */}", ":id=%s"])
def test_a_heading_may_state_its_anchor(folder, own):
    page = "".join(f"## Part {at} {own % name}\n\n" + links(f"#{name}") for at, name in enumerate(words(11, 6)))

    assert faults(folder.write({"docs/a.md": page + links("#roof")})) == {"#roof": "broken"}


def test_front_matter_and_one_address_from_the_root_show_a_site(folder):
    names = words(12, 30)
    folder.write(
        {f"docs/{name}.md": "---\ntitle: A\n---\n" + links(f"{names[at - 1]}.md") for at, name in enumerate(names)}
    )

    assert faults(folder.write({"docs/a.md": links(names[0])})) == {names[0]: "broken"}
    assert not faults(folder.write({"docs/a.md": links(f"/{names[0]}/")}))


def test_links_to_a_folder_that_was_renamed_make_no_rule(folder):
    names = words(7, 12)
    stale = [f"/old/{name}" for name in names[:4]]
    folder.write({f"docs/new/{name}.md": links(f"/new/{name}") for name in names} | {"docs/a.md": links(*stale)})

    assert faults(folder).keys() == set(stale)


def test_a_repository_that_is_read_on_a_forge_keeps_its_verdicts(folder):
    names = words(8, 30)
    mistakes = [*names[:4], f"/{names[5]}.md", "#soil-ph", "/gone"]
    folder.write({f"docs/{name}.md": links(f"{names[at - 1]}.md") for at, name in enumerate(names)}).git("init")
    folder.write({"docs/a.md": "## soil.ph\n\n[[1, 2]] and [[x]]\n\n" + links(*mistakes)})

    assert faults(folder) == dict.fromkeys(mistakes, "broken") == faults(folder, "--generator=github")
    assert not notes(folder)


def test_other_repositories_below_a_folder_are_no_evidence(folder):
    names = words(13, 9)
    folder.write({f"other/{name}.md": links(f"/other/{name}") for name in names}).git("init", "other")

    assert faults(folder.write({"a.md": links(f"other/{names[0]}")}), "a.md") == {f"other/{names[0]}": "broken"}


def test_the_readme_beside_a_site_is_still_read_on_a_forge(folder):
    files = {f"docs/{name}.md": links(f"/{name}") for name in words(9, 6)}
    folder.write({**files, "docs/hive.md": "", "docs/package.json": "{}", "docs/README.md": links("hive")}).git("init")

    assert faults(folder.write({"README.md": links("/hive"), "NOTES.md": links("/hive/")})) == dict.fromkeys(
        ("hive", "/hive", "/hive/"), "broken"
    )


@pytest.mark.parametrize(
    ("files", "page", "working", "broken"),
    [
        (
            {"source.config.ts": "", "content/docs/b.mdx": "## Soil [#loam]", "public/plan.png": ""},
            "content/docs/a.mdx",
            ["/docs/b", "/docs/b#loam", "/plan.png"],
            ["/docs/gone", "/docs/b#clay"],
        ),
        ({"config.toml": "base_url = ''", "content/b.md": ""}, "content/x/a.md", ["@/b.md"], ["@/x/gone.md"]),
        (
            {"docs/.vuepress/public/plan.png": "", "docs/b.md": "## soil.ph"},
            "docs/README.md",
            ["/plan.png", "b.html", "b.md#soil-ph"],
            ["gone.md"],
        ),
        ({"docfx.json": "{}", "b.md": ""}, "x/a.md", ["~/b.md", "#tab/linux"], ["~/x/gone.md"]),
        ({"index.html": "window.$docsify", "b.md": "## Lid"}, "x/a.md", ["b", "#/b?id=lid"], ["b.md?id=roof"]),
        ({".eleventy.js": "", "src/b.njk": "", "src/c.md": ""}, "src/a.md", ["/b/", "/c/"], ["/c/#roof"]),
    ],
)
def test_beside_a_configuration_one_link_is_evidence_enough(folder, files, page, working, broken):
    folder.write({**files, page: links(*working, *broken)}).git("init")

    assert verdicts(folder) == dict.fromkeys(working, "ok") | dict.fromkeys(broken, "broken")
    assert re.search(r"\(\w+, by \S+\)", notes(folder))


@pytest.mark.parametrize(
    "files",
    [
        {
            "docs/.vuepress/config.js": "",
            "docs/README.md": "## soil.ph\n[a](#soil-ph) [b](feding.md)",
            "docs/feeding.md": "",
        },
        {"a.md": "## soil.ph\n[a](#soil-ph) [b](feeding) [c](/logo.png)", "feeding.md": "", "logos.png": ""},
        {"docusaurus.config.js": "", "docs/usage.md": "", "data/tip.md": '<a href="/docs/usage">a</a>'},
    ],
)
def test_fix_leaves_what_may_work_by_rules_that_blink_does_not_know(folder, files):
    result = folder.write(files).offline("--fix")

    assert {name: (folder.path / name).read_text() for name in files} == files
    assert "rewrote 0 links" in result.stdout


def test_a_branch_that_removes_a_page_of_an_inferred_site_fails(folder):
    names = words(10, 6)
    folder.write({f"docs/{name}.md": links(f"/{names[at - 1]}") for at, name in enumerate(names)}).git("init")
    folder.commit()
    folder.git("rm", f"docs/{names[2]}.md")

    assert folder.broken("--changed-since=HEAD").keys() == {f"/{names[2]}"}
