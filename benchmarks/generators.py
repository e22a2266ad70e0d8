"""`blink files` on a site's sources, beside the generator's own build. A generator must be on PATH to be timed."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from benchmarks.servers import anchors, nginx
from benchmarks.sites import SCAN, linkinator
from benchmarks.timing import LYCHEE, Bench, Command, Timed, compare, row, same_work, timed

PAGES = 500
_MORE_PAGES = 10 * PAGES
_PROSE = "Some *plain* words about the weather, and what the bees make of it. " * 6


class Project(NamedTuple):
    command: str
    folder: str  # of the pages
    link: str  # to the section `Part 1` of page N
    files: dict[str, str]
    extension: str = ".md"
    summary: str = ""  # a file that must list the pages
    lychee: tuple[str, ...] = ()  # the flags with which lychee follows its links


PROJECTS = {
    "MkDocs": Project("mkdocs build -q", "docs", "[next](pN.md#part-1)", {"mkdocs.yml": "site_name: Bees"}),
    "Sphinx": Project(
        "sphinx-build -qE . _build",
        ".",
        "`next <pN.html#part-1>`__ :doc:`pN`",
        {"conf.py": "project = 'Bees'", "index.rst": "Bees\n====\n\n.. toctree::\n   :glob:\n\n   p*\n"},
        ".rst",
    ),
    "Docusaurus": Project(
        "docusaurus build",
        "docs",
        "[next](pN.md#part-1)",
        {
            "package.json": "{}",
            "docusaurus.config.js": "module.exports = {title: 'Bees', url: 'https://bees.test', baseUrl: '/', "
            "onBrokenLinks: 'warn', presets: ['classic']}",
        },
    ),
    "VitePress": Project(
        "vitepress build",
        ".",
        "[next](pN#part-1)",
        {".vitepress/config.mjs": "export default {}", "package.json": "{}"},
    ),
    "Starlight": Project(
        "astro build",
        "src/content/docs",
        "[next](/pN/#part-1)",
        {
            "package.json": '{"type": "module", "dependencies": {"astro": "*", "@astrojs/starlight": "*"}}',
            "astro.config.mjs": "import starlight from '@astrojs/starlight'\n"
            "export default {integrations: [starlight({title: 'Bees'})]}",
            "src/content.config.ts": "import {docsLoader} from '@astrojs/starlight/loaders'\n"
            "import {docsSchema} from '@astrojs/starlight/schema'\n"
            "import {defineCollection} from 'astro:content'\n"
            "export const collections = {docs: defineCollection({loader: docsLoader(), schema: docsSchema()})}",
        },
    ),
    "Hugo": Project(
        "hugo --quiet",
        "content",
        '[next]({{< relref "pN#part-1" >}})',
        {"hugo.toml": "", "layouts/_default/single.html": "{{ .Content }}"},
    ),
    "Jekyll": Project("jekyll build -q", ".", "[next]({% link pN.md %}#part-1)", {"_config.yml": "title: Bees"}),
    "mdBook": Project("mdbook build", "src", "[next](pN.md#part-1)", {"book.toml": "[book]"}, summary="src/SUMMARY.md"),
}
_BY_ADDRESS = ("--fallback-extensions", "md,mdx", "--root-dir")
OTHERS = {
    "Markdown for GitHub": Project("", "docs", "[next](pN.md#part-1)", {}, lychee=("--root-dir", "ROOT")),
    "an unknown generator": Project("", "web/docs", "[next](/docs/pN#part-1)", {}, lychee=(*_BY_ADDRESS, "ROOT/web")),
    "Mintlify": Project(
        "", ".", "[next](/pN#part-1)", {"docs.json": '{"navigation": {}}'}, ".mdx", lychee=(*_BY_ADDRESS, "ROOT")
    ),
    "Obsidian": Project("", "notes", "[[pN#part-1]]", {".obsidian/app.json": "{}"}),
    "Quarto": Project("", ".", "[next](pN.html#part-1)", {"_quarto.yml": "project: {type: website}"}, ".qmd"),
    "Antora": Project("", "modules/ROOT/pages", "xref:pN.adoc#part-1[next]", {"antora.yml": "name: bees"}, ".adoc"),
}


def measure(bench: Bench) -> None:
    for name, project in PROJECTS.items():
        root = bench.scratch / name
        _write(project, root)
        check = _check(root / project.folder)
        ours, as_files = bench.race(check, (*check, "--generator", "github"))
        _verify(name, ours, PAGES)
        work = f"{PAGES} pages of {name}"
        compare(work, ours, "`--generator github`", as_files)
        if build := _build(project, root):
            compare(work, ours, "its build", build)
        else:
            row(work, ours, "its build", "not installed", "")


def growth(bench: Bench) -> None:
    """Check each generator's sources at two sizes, once, and build nothing."""
    for name, project in PROJECTS.items():
        results = []
        for pages in (PAGES, _MORE_PAGES):
            root = bench.scratch / f"{name}-{pages}"
            _write(project, root, pages)
            results.append(timed(_check(root / project.folder)))
            _verify(name, results[-1], pages)
        small, large = results
        ratio = f"{large.seconds / small.seconds:.1f} times as long"
        row(f"{_MORE_PAGES:,} pages of {name}", large, f"{PAGES} pages", small, ratio)


def other_sources(bench: Bench) -> None:
    """Check sites whose rules are inferred, and the formats that no build here is timed for, at two sizes."""
    for name, project in OTHERS.items():
        for pages in (PAGES, _MORE_PAGES):
            root = bench.scratch / f"{name}-{pages}"
            _write(project, root, pages)
            ours, *theirs = bench.race(_check(root), *([_lychee(root, *project.lychee)] if project.lychee else []))
            _verify(name, ours, pages)
            if theirs:
                same_work(json.loads(theirs[0].output)["errors"] == 1, f"{name}: lychee found other errors")
                compare(f"{pages:,} pages of {name}", ours, "lychee", theirs[0])
            else:
                row(f"{pages:,} pages of {name}", ours, "lychee", "does not read its links", "")
    for count in (10 * PAGES, 10 * _MORE_PAGES):
        listed = bench.scratch / f"{count}.txt"
        listed.write_text("".join(f"https://host{number % 50}.test/{number}\n" for number in range(count)))
        ours, lychee = bench.race(_check(listed), _lychee(listed))
        same_work(
            json.loads(ours.output)["summary"]["links"] == json.loads(lychee.output)["total"], "a link was missed"
        )
        compare(f"A list of {count:,} addresses, offline", ours, "lychee", lychee)


def _lychee(root: Path, *flags: str) -> Command:
    given = (flag.replace("ROOT", str(root)) for flag in flags)
    return (LYCHEE, root, "--offline", "--include-fragments", "--no-progress", "--format", "json", *given)


def _check(folder: Path) -> Command:
    return ("blink", "files", folder, "--no-external", "--format", "json")


def _verify(name: str, result: Timed, pages: int) -> None:
    summary = json.loads(result.output)["summary"]
    same_work(summary["broken"] == 1 and summary["ok"] >= pages - 1, f"{name}: {summary}")


def built_sites(bench: Bench) -> None:
    """Crawl the output of the generators whose pages come to life by scripts."""
    for name, pages, output, first in (
        ("VitePress", 270, ".vitepress/dist", "/p0.html"),
        ("Docusaurus", 27, "build", "/docs/p0"),
    ):
        root = bench.scratch / name
        _write(PROJECTS[name], root, pages)
        if not _build(PROJECTS[name], root):
            row(f"A {name} site", "not installed", "", "", "")
            continue
        (root / output / "index.html").write_text(anchors([first]))
        with nginx(root / output, bench.scratch) as site:
            results = bench.race((*SCAN, site.url), (*SCAN, "--render", "never", site.url), linkinator(site.url))
        same_work(json.loads(results[0].output)["summary"]["broken"] >= 1, f"{name}: the dead anchor was missed")
        compare(f"A {name} site of {pages} pages, with a dead anchor", results[0], "linkinator", results[2])
        compare("The same with `--render never`", results[1], "linkinator", results[2])


def _build(project: Project, root: Path) -> Timed | None:
    program, *words = project.command.split()
    if not (path := shutil.which(program)):
        return None
    if Path(path).parent.name == ".bin":
        subprocess.run(["cp", "-al", Path(path).parent.parent, root / "node_modules"], check=True)
        path = f"node_modules/.bin/{program}"
    build = timed(("env", "-C", root, "ASTRO_TELEMETRY_DISABLED=1", "NO_UPDATE_NOTIFIER=1", path, *words))
    same_work(any(root.rglob("p1.html")) or any(root.rglob("p1/index.html")), "no build")
    return build


def _write(project: Project, root: Path, pages: int = PAGES) -> None:
    """Write pages of five sections, each with a link. One link names an anchor that is not there."""
    files = dict(project.files)
    is_rst = project.extension == ".rst"
    if project.summary:
        files[project.summary] = "".join(f"- [Page](p{number}.md)\n" for number in range(pages))
    for number in range(pages):
        text = "Page\n====\n\n" if is_rst else f"---\ntitle: Page {number}\n---\n\n"
        for part in range(5):
            link = project.link.replace("pN", f"p{(number + part + 1) % pages}")
            link = link.replace("part-1", "lost") if number == part == 0 else link
            heading = f"Part {part}\n------" if is_rst else f"## Part {part}"
            text += f"{heading}\n\n{_PROSE}\n\n{_PROSE}{link}\n\n"
        files[f"{project.folder}/p{number}{project.extension}"] = text
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
