import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from blink.documents.config.front_matter import FrontMatter
from blink.documents.config.host_redirects import PathPattern
from blink.documents.config.javascript import Module
from blink.documents.config.settings import Settings, read_settings
from blink.documents.files.disk import Disk
from blink.documents.files.globs import Globs
from blink.documents.generators.registry import CONFIG_PREFIXES, load_generator
from blink.documents.generators.targets import Link
from tests.support.site_projects import PROJECTS, UNBUILT_PROJECTS

seeded = settings(derandomize=True, max_examples=100, deadline=None, suppress_health_check=list(HealthCheck))
WORDS = st.text("ab /*'{},:", max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 99) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=10,
)


@pytest.mark.parametrize(
    "script",
    [
        "export default { base: '/b/' }",
        "module.exports = async function make() { const base = `/${'b'}/`; return { base } }",
        "const a = '/b'\nconst config: Config<A, B> = { base: a + '/' } satisfies Config\nexport default config\nf()",
        "export default wrap(defineConfig({ re: /['{]/g, run() { a = 1 / 2 }, /* base: 1 */ 'base': '/b/' }))",
        "import shared, { more as other } from './shared.js'\nexport default { ...shared, ...other }",
        "export default () => ({ base: process.env.BASE || '/b/' })",
        "export default { base: require('./data.json').base }",
    ],
)
def test_a_script_is_read_without_being_run(folder, script):
    shared = "export const more = { base: '/b/' }\nexport default { base: '/a/' }"
    folder.write({"config.ts": script, "shared.ts": shared, "data.json": '{"base": "/b/"}'})

    assert read_settings(Disk(), f"{folder.path}/config.ts")["base"].text() == "/b/"


def test_no_configuration_runs(folder):
    folder.write({"a/conf.py": "project = 'A'\nopen('ran', 'w')", "a/index.rst": "", "b/docs/index.md": ""})
    folder.write({"b/mkdocs.yml": "site_name: !!python/object/apply:os.mkdir [ran]\nloop: &a [*a]\nnav: *a"})

    assert (folder.offline().returncode, list(folder.path.rglob("ran"))) == (0, [])


@seeded
@given(VALUES)
def test_a_literal_is_read_as_itself(value):
    assert Module(f"export default {json.dumps(value)};").value_of() == value


@seeded
@given(
    st.lists(st.sampled_from([*"{}[]()?:,.;=+/`'<\n", "a", "=>", "...", "${", " const a = ", " import ", " function "]))
)
def test_any_script_is_read(pieces):
    assert isinstance(Settings(Module(f"export default {''.join(pieces)}").value_of())["a"].texts(), list)


KEYS = [
    "base",
    "site",
    "url",
    "docs_dir",
    "srcDir",
    "plugins",
    "presets",
    "nav",
    "theme",
    "permalink",
    "permalinks",
    "languages",
    "module",
    "mounts",
    "i18n",
]
KEYS += [
    "collections",
    "defaults",
    "rewrites",
    "redirects",
    "locales",
    "integrations",
    "output",
    "html",
    "book",
    "src",
    "docs",
    "path",
    "target",
    "nav",
    "navigation",
    "pages",
    "chapters",
]
CONFIGS = st.recursive(VALUES, lambda inner: st.dictionaries(st.sampled_from(KEYS), inner, max_size=5), max_leaves=12)


@pytest.mark.parametrize("name", CONFIG_PREFIXES)
@settings(seeded, max_examples=40)
@given(config=CONFIGS)
def test_settings_of_any_shape_give_a_verdict(folder, name, config):
    project, top = (PROJECTS | UNBUILT_PROJECTS)[name], str(folder.path)
    folder.write({**project.with_links([])[0], "any.json": json.dumps(config)})

    site = load_generator(name)(Disk(), top, f"{top}/any.json", top)

    assert site.resolve(Link(f"{top}/{project.page}", "/no/such/page/"))


PIECES = [*"{}[]()<>`%\"'#:\n", "\n\n", "{{", "}}", "{%", "%}", "{{<", ">}}", " ref ", " link ", " include ", "```"]
PIECES += ["{note}", "{toctree}", "---\n", ".. ", "::", ":doc:`", "--8<--", "[a](", "../", "\ue0000\ue001", "<A ", "/>"]
PIECES += ["xref:", "include::", "<<", ">>", "[[", "]]", "----\n", "@sec-", "$", "@"]


@pytest.mark.parametrize("project", (PROJECTS | UNBUILT_PROJECTS).values(), ids=PROJECTS | UNBUILT_PROJECTS)
@settings(seeded, max_examples=25)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=40))
def test_any_page_is_checked_and_its_links_lie_within_it(folder, project, pieces):
    text = project.head + "".join(pieces)

    links = folder.write({**project.files, project.page: text}).links(project.page)

    assert all(1 <= source["line"] <= text.count("\n") + 1 for link in links for source in link["sources"])


@pytest.mark.parametrize(
    "text",
    ["---\nSlug: a-b # why\n---", "---\nx: [\nslug: 'a-b'\n---\n", '+++\nslug = "a-b"\n+++', '{\n"slug": "a-b"\n}'],
)
def test_front_matter_is_read_in_each_format(text):
    assert FrontMatter(text)["slug"].text() == "a-b"


@pytest.mark.parametrize(
    ("pattern", "matched", "others"),
    [
        ("*.md", "a.md", "b/a.md"),
        ("**/_*", "_a b/_c/d", "a_b"),
        ("{a,b}/**/x", "a/x b/c/x/y", "c/x"),
        ("**.md", "a/b.md", "a"),
    ],
)
def test_globs_match_a_path_or_its_folder(pattern, matched, others):
    assert [path for path in f"{matched} {others}".split() if Globs([pattern]).match(path)] == matched.split()


@pytest.mark.parametrize(
    ("pattern", "path", "rewritten"),
    [("/:a/x/:b*", "/1/x/2/3", "/2/3/1"), (":a/:b(.*).md", "1/2/3.md", "/2/3/1"), ("/:a/x/:b", "/1/x/2/3", None)],
)
def test_a_path_pattern_fills_in_its_parameters(pattern, path, rewritten):
    assert PathPattern(pattern).rewrite(path, "/:b/:a") == rewritten
