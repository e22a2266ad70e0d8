"""What only a build would tell is unverified, and what the sources do show is still judged."""

import pytest

HUGO = {"hugo.toml": ""}
CASES = {
    "mkdocstrings": (
        {"mkdocs.yml": "plugins: [mkdocstrings]"},
        ("docs/a.md", "::: bees.Hive\n    options:\n      members:\n      - open\n\n[a][bees.Hive]"),
        {"#bees.Hive": "ok", "#bees.Hive.open": "ok", "#bees.Hive.close": "unverified", "#roof": "broken"},
    ),
    "a plugin that adds pages": (
        {"mkdocs.yml": "plugins: [gen-files]", "docs/feeding.md": ""},
        ("docs/a.md", ""),
        {"reference/api.md": "unverified", "feding.md": "broken"},
    ),
    "a macro": (
        {"mkdocs.yml": "plugins: [macros]"},
        ("docs/a.md", "## Installation\n\n{{ table() }}"),
        {"#prices": "unverified", "#instalation": "broken"},
    ),
    "a macro in code": ({"mkdocs.yml": ""}, ("docs/a.md", "```\n{{ table() }}\n::: a\n```"), {"#prices": "broken"}),
    "a slug function": (
        {"mkdocs.yml": "markdown_extensions:\n- toc:\n    slugify: !!python/name:hooks.slug"},
        ("docs/a.md", "## Brood box"),
        {"#Brood_Box": "unverified", "#roof": "broken"},
    ),
    "translations": (
        {
            "mkdocs.yml": "plugins:\n- i18n: {languages: [{locale: en, default: true}, {locale: fr}]}",
            "docs/en/b.md": "",
        },
        ("docs/fr/a.md", ""),
        {"b.md": "ok", "/fr/b/": "ok", "/b/": "ok", "c.md": "broken"},
    ),
    "a folder that git ignores": (
        {"mkdocs.yml": "", ".gitignore": "/docs/api/\n*.html", ".git/HEAD": ""},
        ("docs/a.md", ""),
        {"api/hive.md": "unverified", "../gone.html": "broken"},
    ),
    "intersphinx": (
        {"conf.py": "extensions = ['myst_parser', 'sphinx.ext.intersphinx']\nraise SystemExit"},
        ("index.md", "(brood-box)=\n# Box"),
        {"brood-box": "ok", "brood-bx": "broken", "context-managers": "unverified", "gone.md": "broken"},
    ),
    "section labels": (
        {"conf.py": "extensions = ['myst_parser']\nextensions.append('sphinx.ext.autosectionlabel')"},
        ("index.md", "# Brood"),
        {"brood": "ok", "roof": "broken"},
    ),
    "computed rewrites": (
        {".vitepress/config.js": "export default { rewrites: (id) => id.slice(3) }"},
        ("a.md", ""),
        {"/a": "ok", "/b": "unverified"},
    ),
    "a dynamic route": (
        {".vitepress/config.js": "export default {}", "bees/[name].md": ""},
        ("a.md", ""),
        {"/bees/carnica": "unverified", "/wasps/vespa": "broken"},
    ),
    "versions": (
        {
            "docusaurus.config.js": "module.exports = {presets: ['classic']}",
            "versions.json": '["2.0", "1.0"]',
            "versioned_docs/version-2.0/b.md": "",
            "versioned_docs/version-1.0/c.md": "",
        },
        ("docs/a.md", ""),
        {"/docs/next/a": "ok", "/docs/b": "ok", "/docs/1.0/c": "ok", "/docs/a": "broken", "b.md": "broken"},
    ),
    "a computed route": (
        {"docusaurus.config.js": "module.exports = {presets: [['classic', {docs: {routeBasePath: route()}}]]}"},
        ("docs/a.md", ""),
        {"/guide/a": "unverified", "a.md": "ok", "b.md": "broken"},
    ),
    "components": (
        {"docusaurus.config.js": "module.exports = {}", "src/Table.js": "<tr id={name} />"},
        ("docs/a.md", "import Table from '@site/src/Table'\n\n<Table />"),
        {"#row": "unverified"},
    ),
    "a component with no anchors": (
        {"docusaurus.config.js": "module.exports = {}", "src/Table.js": '<table id="prices" />'},
        ("docs/a.md", "import Table from '@site/src/Table'\n\n<Table />"),
        {"#row": "broken", "#prices": "ok"},
    ),
    "a render hook": (
        {**HUGO, "layouts/_markup/render-link.html": '{{ if eq .Destination "term" }}', "content/x/B.md": ""},
        ("content/x/a.md", ""),
        {"B.md": "ok", "/x/B": "ok", "term": "skipped", "C.md": "broken"},
    ),
    "a content adapter": (
        {**HUGO, "content/books/_content.gotmpl": ""},
        ("content/a.md", ""),
        {"/books/one/": "unverified", "/films/one/": "broken"},
    ),
    "languages": (
        {"config/_default/hugo.toml": "", "config/_default/languages.toml": "[en]\n[de]", "content/b.de.md": "# B"},
        ("content/a.de.md", ""),
        {"/de/b/": "ok", "b.md#b": "ok", "/de/": "ok", "/en/b/": "broken"},
    ),
    "a shortcode of a theme": (
        {"hugo.toml": "theme = 'absent'"},
        ("content/a.md", "{{< glossary >}}"),
        {"#drone": "unverified", "/gone/": "broken"},
    ),
    "a shortcode that wraps text": (
        {"hugo.toml": "theme = 'absent'"},
        ("content/a.md", "{{% note %}}\n## Queen\n{{% /note %}}"),
        {"#queen": "ok", "#drone": "broken"},
    ),
    "a gem theme": (
        {"_config.yml": "theme: minima"},
        ("a.md", "---\ntitle: A\n---"),
        {"/assets/main.css": "unverified", "/assets/gone.png": "broken"},
    ),
    "a readme on GitHub Pages": (
        {"_config.yml": "", "src/a.c": ""},
        ("README.md", ""),
        {"src/": "ok", "lib/": "broken"},
    ),
    "a project on GitHub Pages": (
        {"_config.yml": "", "b.md": "", ".git/config": "[remote]\nurl = https://github.com/keeper/bees.git"},
        ("a.md", "---\ntitle: A\n---"),
        {"/bees/b.html": "ok", "/wasps/b.html": "broken", "/bees/c.html": "broken"},
    ),
    "a preprocessor": (
        {"book.toml": "[preprocessor.rules]"},
        ("src/a.md", ""),
        {"items.struct": "unverified", "items.md": "broken", "#r-items.struct": "unverified", "#roof": "broken"},
    ),
    "another book": ({"book.toml": ""}, ("src/a.md", ""), {"../std/vec.html": "skipped", "../b.md": "broken"}),
}


@pytest.mark.parametrize(("files", "page", "verdicts"), CASES.values(), ids=CASES)
def test_only_what_can_be_read_is_called_broken(folder, files, page, verdicts):
    path, text = page
    folder.write({**files, path: "\n\n".join([text, *(f"[link]({href})" for href in verdicts)])})

    links = folder.links()

    found = {source["href"]: link["verdict"] for link in links for source in link["sources"]}
    assert {href: found[href] for href in verdicts} == verdicts
    assert not any(link["warnings"] for link in links)
