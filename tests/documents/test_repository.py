import json
from argparse import ArgumentParser

import pytest

from blink.cli.check_options import CheckOptions
from blink.cli.commands import files

MKDOCS = {"mkdocs.yml": "site_name: Bees\n", "docs/index.md": "# Home\n"}
VITEPRESS = {"docs/.vitepress/config.js": "export default {}"}


def test_findings_are_named_from_the_top_and_shown_as_written(folder, monkeypatch):
    folder.write({"docs/guide/a.md": "[a](../hiev.md#lid)", "docs/hive.md": "# Lid"}).git("init")
    monkeypatch.chdir("docs/guide")

    [link] = folder.links()

    assert (link["url"], link["suggestion"]) == ("docs/hiev.md#lid", "../hive.md#lid")
    assert link["sources"][0]["page"] == "docs/guide/a.md"
    for name in ("text", "json", "csv", "markdown", "html", "junit", "sarif", "github"):
        assert "file:///" not in folder.offline(f"--format={name}").stdout


def test_a_baseline_serves_from_any_folder(folder, monkeypatch):
    folder.write({"docs/a.md": "[a](<gone now.md>)"}).git("init")
    folder.offline("--output=known.json")
    older = {"root": "file:///ci/", "links": [{"url": "file:///ci/docs/gone%20now.md", "verdict": "broken"}]}
    folder.write({"older.json": json.dumps(older)})
    monkeypatch.chdir("docs")

    assert [folder.offline(f"--baseline=../{name}.json").returncode for name in ("known", "older")] == [0, 0]


def test_blink_yaml_is_found_above_and_its_paths_start_there(folder, monkeypatch):
    settings = "root: web\nsite_url: https://bees.test\nexclude_paths: [web/fixtures, '*.draft.md']\nworkers: 2\n"
    page = "[a](/b.md) [b](https://bees.test/gone)"
    others = dict.fromkeys(("web/fixtures/c.md", "web/d.draft.md"), "[a](nowhere)")
    folder.write({"blink.yaml": settings, "web/sub/a.md": page, "web/b.md": "", **others}).git("init")
    monkeypatch.chdir("web")

    assert set(folder.broken()) == {"https://bees.test/gone"}
    assert set(folder.broken("--config=")) == {"/b.md", "nowhere"}
    assert set(folder.broken("--exclude-path=./sub")) == {"nowhere"}


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("root: ..", "root leads out of this folder"),
        ("cache_path: ../x.json", "cache_path leads out of this folder"),
        ("allow_addresses: [10.0.0.0/8]", "lifts the address guard"),
        ("generator: hexo", "line 1: generator: expected one of auto"),
        ("exclude_pats: [a]", "Did you mean exclude_paths?"),
    ],
)
def test_a_found_blink_yaml_is_checked(folder, settings, said):
    result = folder.write({"blink.yaml": settings, "a.md": ""}).offline()

    assert (result.returncode, said in result.stderr) == (2, True)


def test_a_hook_passes_when_its_files_are_excluded_or_untracked(folder):
    folder.write({"a.md": "", "tests/b.md": "[a](gone)"}).git("init")
    folder.commit()
    folder.write({"scratch.md": "[a](lost)"})

    assert set(folder.broken("--tracked")) == {"gone"}
    assert folder.offline("--exclude-path=tests/", "tests/b.md").returncode == 0


def test_each_site_of_a_repository_has_its_own_rules(folder):
    folder.write({"api/mkdocs.yml": "site_name: A", "api/docs/a.md": "# Ä\n\n[a](#a) [b](#ä)"}).git("init")
    folder.write(
        {"website/docusaurus.config.js": "module.exports = {presets: [['classic', {docs: {path: '../docs'}}]]}"}
    )
    folder.write({"docs/b.md": "[a](/docs/b) [b](/b)", "README.md": "[a](docs/b.md) [b](docs/b)"})

    assert set(folder.broken()) == {"#ä", "/b", "docs/b"}
    assert "Recognised Docusaurus by website/docusaurus.config.js: 1 file." in folder.offline("docs").stdout
    assert set(folder.broken("--generator=github")) == {"#a", "/docs/b", "/b", "docs/b"}


def test_a_generator_can_be_named_where_it_has_no_configuration(folder):
    folder.write({"pages/a.md": "[a](/b) [b](/c)", "pages/b.md": ""})

    assert set(folder.broken("pages", "--generator=vitepress")) == {"/c"}


@pytest.mark.parametrize(
    "files",
    [
        {"conf.py": "DEBUG = True"},
        {"config.toml": 'base_url = "https://bees.test"\ntheme = "plain"'},
        {"config.yaml": "port: 80"},
        {"_config.yml": "title: Book", "_toc.yml": ""},
        {"astro.config.mjs": "export default {}"},
    ],
)
def test_another_programs_configuration_is_left_alone(folder, files):
    folder.write({**files, "a.md": "", "content/a.md": "", "src/content/docs/a.md": ""})

    assert json.loads(folder.offline("--format=json").stdout)["sites"] == []


def test_sphinx_may_keep_its_sources_in_text_files(folder):
    folder.write({"docs/conf.py": "project = 'A'\nsource_suffix = '.txt'", "docs/index.txt": ":doc:`index` :doc:`b`"})

    assert set(folder.write({"notes.txt": "`a <c>`_"}).broken()) == {"b"}


def test_an_unknown_component_may_mean_anything_by_its_attributes(folder):
    folder.write({"docusaurus.config.js": "", "docs/a.mdx": '<Sandbox src="demo" />\n\n<Link to="gone">a</Link>'})

    assert set(folder.broken()) == {"gone"}


def test_templates_and_stray_html_are_left_out_unless_named(folder):
    folder.write({"docs/conf.py": "project = 'A'\ntemplates_path = ['_templates']", "docs/index.rst": ""}).git("init")
    folder.write({f"{name}/a.html": f'<a href="/{name}/x">a</a>' for name in ("docs/_templates", "docs/out", "web")})

    assert set(folder.broken()) == {"/web/x"}
    assert set(folder.broken("docs/out")) == {"/docs/out/x"}


def test_links_to_the_published_site_are_checked_in_its_sources(folder):
    folder.write({**MKDOCS, "docs/a.md": "<https://bees.test/v2/a/> <https://bees.test/v2/b/> <https://bees.test/b/>"})

    assert set(folder.broken("--site-url=https://bees.test/v2/")) == {"https://bees.test/v2/b/"}


def test_the_navigation_is_checked_with_the_whole_site(folder):
    nav = "nav:\n  - index.md\n  - Guide:\n      - Hive: hiev.md\n  - Shop: https://bees.test/\n  - ... | *.md\n"
    folder.write({"mkdocs.yml": nav, "docs/index.md": "", "docs/hive.md": ""})

    [link] = [link for link in folder.links("docs") if link["verdict"] == "broken"]

    assert (link["sources"][0]["page"], link["sources"][0]["line"], link["suggestion"]) == ("mkdocs.yml", 4, "hive.md")
    assert not folder.broken("docs/index.md")


@pytest.mark.parametrize("gate", ["--changed-since=HEAD", "--baseline=known.json"])
def test_a_deleted_page_fails_a_gate_and_a_new_good_link_does_not(folder, gate):
    folder.write({**VITEPRESS, "docs/a.md": "[b](./b#part) [old](./dead)", "docs/b.md": "## Part"}).git("init")
    folder.commit()
    folder.offline("--output=known.json")

    assert folder.write({"docs/c.md": "[b](./b)"}).offline(gate).returncode == 0
    folder.git("rm", "docs/b.md")
    assert folder.write({"docs/c.md": ""}).offline(gate).returncode == 1


def test_a_label_that_a_branch_removes_is_broken_though_another_project_might_have_it(folder):
    folder.write({"conf.py": "extensions = ['sphinx.ext.intersphinx']", "index.rst": ":ref:`wax`"}).git("init")
    folder.write({"b.rst": ".. _wax:\n\nWax\n===\n"}).commit()
    folder.write({"b.rst": "Wax\n===\n"})

    assert (folder.broken(), set(folder.broken("--changed-since=HEAD"))) == ({}, {"wax"})


def test_githubs_own_pages_are_no_missing_files(folder):
    folder.git("init")
    folder.git("remote", "add", "origin", "git@github.com:keeper/bees.git")
    folder.write({"docs/a.md": "[a](../../../issues/new?labels=bug) [b](/../../wiki) [c](../../issues)"})
    folder.write({"README.md": "[a](../../../wasps) [b](../../gone.md) [c](../../../../x/gone.png)"})

    assert set(folder.broken()) == {"../../issues", "../../gone.md", "../../../../x/gone.png"}
    assert {link["url"] for link in folder.links() if link["reason"] == "external"} == {
        "https://github.com/keeper/bees/issues/new?labels=bug",
        "https://github.com/keeper/bees/wiki",
        "https://github.com/keeper/wasps",
    }


def test_a_forge_finds_an_element_by_its_name(folder):
    assert folder.write({"a.md": '<h3 name="lid">Roof</h3>\n\n[a](#lid) [b](#box)'}).broken().keys() == {"#box"}


def test_a_reference_with_no_definition_is_a_warning(folder):
    folder.write({"a.md": "[a][lost] [gone][] [b][known] [plain] grid[i][j] [1][2] `[a][b]`\n\n[known]: a.md"})
    folder.write({"b.rst": "Roof\n====\n\nRoof_, known_, `the lid`_ and ``code_``.\n\n.. _known: a.md\n"})

    warned = {link["sources"][0]["href"] for link in folder.links() if link["warnings"] == ["undefined_reference"]}

    assert (warned, folder.offline().returncode) == ({"lost", "gone", "the lid"}, 0)


def test_the_github_token_has_a_rule_for_github_itself(folder, monkeypatch):
    monkeypatch.setenv("BLINK_GITHUB_TOKEN", "t0ken")
    folder.write({"blink.yaml": "hosts: [{match: '*', concurrency: 9}, {match: api.github.com, concurrency: 1}]"})
    files.configure(parser := ArgumentParser())

    rules = CheckOptions.from_args(parser.parse_args([]), for_files=True).job().link_check.hosts

    assert [(rule.match, rule.concurrency, rule.headers.get("Authorization")) for rule in rules[:3]] == [
        ("github.com", 2, "Bearer t0ken"),
        ("api.github.com", 1, "Bearer t0ken"),
        ("*", 9, None),
    ]
