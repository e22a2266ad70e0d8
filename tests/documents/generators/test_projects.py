import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.site_projects import PROJECTS, UNBUILT_PROJECTS

ALL = PROJECTS | UNBUILT_PROJECTS
each_project = pytest.mark.parametrize("project", ALL.values(), ids=ALL)
NO_TELEMETRY = {"ASTRO_TELEMETRY_DISABLED": "1", "NO_UPDATE_NOTIFIER": "1", "CI": "1"}


@each_project
@pytest.mark.parametrize("saved", [str.encode, lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode()])
def test_links_are_judged_as_the_generator_builds_them(folder, project, saved):
    files, by_line = project.with_links([*project.working, *project.broken, *project.fatal])
    folder.write({name: saved(text) for name, text in files.items()})

    report = json.loads(folder.offline("--all", "--format=json").stdout)

    verdicts = {
        by_line[source["line"]] if source["page"] == project.page else source["page"]: link["verdict"]
        for link in report["links"]
        for source in link["sources"]
        if source["page"] == project.page or link["verdict"] != "ok"
    }
    assert verdicts == dict.fromkeys(project.working, "ok") | dict.fromkeys(project.broken + project.fatal, "broken")
    assert [site["generator"] for site in report["sites"]] == [project.generator]


@each_project
def test_every_suggestion_works_in_place_of_its_link(folder, project):
    files, _ = project.with_links(project.broken)
    lines = files[project.page].split("\n")
    suggested = {link["sources"][0]["line"]: link for link in folder.write(files).links() if link["suggestion"]}
    for line, link in suggested.items():
        before, _, after = lines[line - 1].rpartition(link["sources"][0]["href"])
        lines[line - 1] = before + link["suggestion"] + after

    links = folder.write({project.page: "\n".join(lines)}).links()

    working = {source["line"] for link in links if link["verdict"] == "ok" for source in link["sources"]}
    assert suggested and suggested.keys() <= working


@pytest.mark.parametrize("project", PROJECTS.values(), ids=PROJECTS)
def test_the_real_build_agrees(folder, project):
    program, *words = project.command.split()
    if not (path := shutil.which(program)):
        pytest.skip(f"{program} is not installed")
    links = [*project.working, *project.broken]
    folder.write(project.with_links(links)[0])
    if Path(path).parent.name == ".bin":
        subprocess.run(["cp", "-al", Path(path).parent.parent, "node_modules"], check=True)
        path = f"node_modules/.bin/{program}"

    subprocess.run([path, *words], check=True, env=os.environ | NO_TELEMETRY)

    page = LexborHTMLParser(served(project, project.built_page).read_text())
    assert [link for number, link in enumerate(links) if works(project, page, f"link{number}x")] == project.working


def test_vitepress_reads_a_bare_link_in_front_matter_from_the_root(folder):
    hrefs = ["fa/guide", "fa/guide.md", "./guide", "guide.html", "guide", "fa/guide.html"]
    actions = "".join(f"  - link: {href}\n" for href in hrefs)
    page = f"---\nhero:\n  actions:\n{actions}---\n"
    folder.write({".vitepress/config.mjs": "export default {}", "fa/guide.md": "", "fa/index.md": page})

    assert folder.broken().keys() == {"guide", "fa/guide.html"}


def served(project, address):
    path = f"{project.output}/{address.removeprefix(project.base)}"
    names = [f"{path}index.html"] if path.endswith("/") else [path, f"{path}/index.html", f"{path}.html"]
    return next((Path(name) for name in names if Path(name).is_file() and address.startswith(project.base)), None)


def works(project, page, text):
    hrefs = [node.attrs.get("href") for node in page.css("a") if node.text().endswith(text)]
    hrefs += [node.attrs.get("src") for node in page.css(f"img[alt={text}]")]
    if not hrefs or hrefs[0].startswith("data:"):
        return bool(hrefs)
    url = urlsplit(urljoin(project.built_page, hrefs[0]))
    if not (file := served(project, unquote(url.path))):
        return False
    return not url.fragment or unquote(url.fragment) in {n.id for n in LexborHTMLParser(file.read_text()).css("[id]")}
