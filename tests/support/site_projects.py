"""A small project for each site generator, with a page of links that work and links that do not."""

from dataclasses import dataclass

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
TITLED = "---\ntitle: Bees\n%s\n---\n\n"


@dataclass(frozen=True)
class Project:
    """A link is an address, or any markup with TEXT where its text goes."""

    generator: str
    files: dict[str, str]
    page: str
    working: list[str]
    broken: list[str]
    fatal: list[str]  # broken too, and they stop the generator's build
    command: str = ""
    built_page: str = ""  # its address
    output: str = ""
    base: str = "/"
    head: str = "# Links\n\n"

    def with_links(self, links):
        """Return the files, and the link that each line of the page belongs to."""
        text, by_line = self.head, {}
        for number, link in enumerate(links):
            markup = (link if "TEXT" in link else f"[TEXT]({link})").replace("TEXT", f"link{number}x")
            by_line |= dict.fromkeys(range(text.count("\n") + 1, (text + markup).count("\n") + 2), link)
            text += f"{markup}\n\n"
        return {**self.files, self.page: text}, by_line


MKDOCS = Project(
    "MkDocs",
    {
        "mkdocs.yml": (
            "site_name: Bees\nsite_url: https://bees.test/manual/\nexclude_docs: |\n  drafts/\n"
            "markdown_extensions: [attr_list, footnotes, md_in_html, admonition, pymdownx.snippets]\n"
            "plugins:\n  - redirects:\n      redirect_maps:\n        skep.md: hive.md\n"
        ),
        "docs/index.md": "# Home",
        "docs/hive.md": (
            "# Hive\n\n## Größe & Co\n\n## Lid\n\n## Lid\n\n## Roof {#top-part}\n\n##Tight\n\n"
            '<div markdown>\n## Inside\n</div>\n\n--8<-- "parts/wax.md"\n\nSee[^sting].\n\n[^sting]: Ouch.\n'
        ),
        "parts/wax.md": "## Wax\n",
        "docs/tools/README.md": "# Tools",
        "docs/drafts/plan.md": "[Unfinished](nowhere.md)",
        "docs/img/comb.svg": PICTURE,
        "NOTES.md": "# Notes",
    },
    "docs/links.md",
    working=[
        *("hive.md", "../hive/", "../hive", "/manual/hive/", "tools/README.md", "../tools/", "../skep/", "index.md"),
        *("hive.md#groe-co", "hive.md#lid_1", "hive.md#top-part", "hive.md#wax", "hive.md#tight", "hive.md#inside"),
        *("hive.md#fn:sting", "![TEXT](img/comb.svg)", '<img src="../img/comb.svg" alt="TEXT">', "../sitemap.xml"),
    ],
    broken=[
        *("hive", "hive/", "../hive.html", "Hive.md", "/hive/", "drafts/plan.md", "../NOTES.md", "skep.md"),
        *("hive.md#größe--co", "hive.md#lid-1", "hive.md#roof", "hive.md#Lid", "hive.md#fn:other"),
        *('<img src="img/comb.svg" alt="TEXT">', '<a href="hive.md">TEXT</a>', "!!! note\n\n    [TEXT](gone.md)"),
    ],
    fatal=['--8<-- "parts/TEXT.md"', '<div style="background: url(img/comb.svg)">TEXT</div>'],
    command="mkdocs build",
    built_page="/manual/links/",
    output="site",
    base="/manual/",
)

_SPHINX_FILES = {
    "docs/conf.py": (
        'project = "Bees"\nextensions = ["myst_parser"]\nmyst_heading_anchors = 2\n'
        'myst_enable_extensions = ["colon_fence"]\nexclude_patterns = ["drafts", "*.inc.rst"]\n'
    ),
    "docs/index.rst": "Home\n====\n\n.. toctree::\n   :glob:\n\n   hive\n   Tools <guide/tools>\n   guide/l*\n",
    "docs/hive.rst": (
        ".. _The Hive:\n\nHive\n====\n\n2. Brood box\n------------\n\n.. include:: wax.inc.rst\n\n"
        "::\n\n   .. _only-shown:\n\n.. figure:: comb.svg\n   :name: comb\n\n   Comb\n"
    ),
    "docs/wax.inc.rst": ".. _wax:\n\nWax\n---\n",
    "docs/guide/tools.md": "# Tools\n\n(smoker)=\n## The smoker's fuel\n\n### Too deep, isn't it\n",
    "docs/drafts/plan.rst": "Plan\n====\n\n:doc:`nowhere`\n",
    "docs/comb.svg": PICTURE,
}
_SPHINX_BUILD = {"command": "sphinx-build -q docs out", "built_page": "/guide/links.html", "output": "out"}

SPHINX = Project(
    "Sphinx",
    _SPHINX_FILES,
    "docs/guide/links.rst",
    working=[
        *(f":doc:`TEXT <{name}>`" for name in ("../hive", "/hive", "tools", "../../hive")),
        *(f":ref:`TEXT <{name}>`" for name in ("the hive", "wax", "smoker", "comb", "genindex")),
        *(f"`TEXT <{href}>`__" for href in ("../hive.html#brood-box", "../hive.html#the-hive", "../hive.html#wax")),
        ":download:`TEXT <../comb.svg>`",
        ".. note::\n\n   See :ref:`the\n   TEXT <wax>`.",
        ".. image:: /comb.svg\n   :alt: TEXT",
    ],
    broken=[
        *(f":doc:`TEXT <{name}>`" for name in ("hive", "../Hive", "/drafts/plan", "tools.md")),
        *(f":ref:`TEXT <{name}>`" for name in ("only-shown", "brood-box")),
        *(f"`TEXT <{href}>`__" for href in ("../hive.rst", "../hive.html#2-brood-box", "../comb.svg")),
        ":download:`TEXT <comb.svg>`",
        ".. image:: comb.svg\n   :alt: TEXT",
    ],
    fatal=[".. include:: TEXT.rst", ".. literalinclude:: TEXT.py", ".. toctree::\n   :hidden:\n\n   TEXT"],
    head="Links\n=====\n\n",
    **_SPHINX_BUILD,
)

MYST = Project(
    "Sphinx",
    _SPHINX_FILES,
    "docs/guide/links.md",
    working=[
        *("tools.md", "tools", "/hive.rst", "smoker", "#smoker", "#wax", "tools.md#the-smokers-fuel", "../comb.svg"),
        *("{doc}`TEXT <../hive>`", "{ref}`TEXT <The Hive>`", ":::{tip}\n[TEXT](tools.md)\n:::", "project:tools.md"),
        "```{eval-rst}\n:ref:`TEXT <wax>`\n```",
        "```{image} ../comb.svg\n:alt: TEXT\n```",
    ],
    broken=[
        *("tols.md", "smokr", "#clay", "tools.md#too-deep-isnt-it", "{doc}`TEXT <hive>`", "{ref}`TEXT <clay>`"),
        "````{note}\n```{tip}\n[TEXT](gone.md)\n```\n````",
        "```{figure} gone.svg\n:alt: TEXT\n```",
        '<a href="tools.md">TEXT</a>',
    ],
    fatal=["```{toctree}\n:hidden:\n\nTEXT\n```", "```{include} TEXT.md\n```"],
    **_SPHINX_BUILD,
)

DOCUSAURUS = Project(
    "Docusaurus",
    {
        "package.json": "{}",
        "docusaurus.config.js": """
            const docs = {routeBasePath: 'manual'};
            module.exports = {
              title: 'Bees', url: 'https://bees.test', baseUrl: '/b/', onBrokenLinks: 'ignore',
              presets: [['classic', {docs}]],
              plugins: [['@docusaurus/plugin-client-redirects', {redirects: [{from: '/skep', to: '/manual/hive'}]}]],
            };""",
        "docs/hive.mdx": (
            "import Wax from './_wax.mdx';\n\n# Hive\n\n## Größe & Co\n\n## Roof {#top-part}\n\n<Wax />\n"
        ),
        "docs/_wax.mdx": "## Wax\n",
        "docs/02-care/01-feeding.md": "# Feeding",
        "docs/02-care/_category_.json": '{"label": "Daily care", "link": {"type": "generated-index"}}',
        "docs/02-care/moved.md": TITLED % "slug: /elsewhere",
        "docs/02-care/named.md": TITLED % "id: other",
        "docs/tools/tools.md": "# Tools",
        "docs/draft.md": TITLED % "draft: true" + "[Unfinished](nowhere.md)",
        "docs/comb.svg": PICTURE,
        "blog/2024-05-01-swarm.md": TITLED % "tags: [news]",
        "src/pages/about.js": "export default () => <p>About</p>;",
        "static/img/bee.svg": PICTURE,
    },
    "docs/links.md",
    working=[
        *("hive.mdx", "./hive", "/manual/hive", "/b/manual/hive", "/hive.mdx", "./02-care/01-feeding.md"),
        *("care/feeding", "elsewhere", "care/other", "tools/", "category/daily-care", "/about", "/skep", "/blog"),
        *("/blog/2024/05/01/swarm", "/blog/tags/news", "hive#größe--co", "hive#top-part", "hive#wax", "/img/bee.svg"),
        *("![TEXT](/img/bee.svg)", "![TEXT](./comb.svg)", "![TEXT](@site/static/img/bee.svg)"),
        "pathname:///b/img/bee.svg",
    ],
    broken=[
        *("/docs/hive", "02-care/01-feeding", "care/moved", "care/named", "tools/tools", "draft", "_wax", "gone.md"),
        *("hive#hive", "hive#roof", "/blog/swarm", "category/care", '<img src="./comb.svg" alt="TEXT" />'),
    ],
    fatal=["![TEXT](/img/gone.svg)", "![TEXT](@site/static/gone.svg)"],
    command="docusaurus build",
    built_page="/b/manual/links",
    output="build",
    base="/b/",
)

VITEPRESS = Project(
    "VitePress",
    {
        "package.json": '{"type": "module", "devDependencies": {"vitepress": "^1.6.0"}}',
        "docs/.vitepress/config.mts": """
            import { defineConfig } from 'vitepress'
            const base: string = '/b/'
            export default defineConfig({
              base, ignoreDeadLinks: true, srcExclude: ['parts/**'], rewrites: { 'en/:rest*': ':rest*' }
            })""",
        "docs/en/index.md": "# Home",
        "docs/en/hive.md": (
            "# Hive\n\n## 2. Größe & Co\n\n## `<Thing />`\n\n## Lid <Badge text='new' />\n\n## Roof {#top-part}\n\n"
            "<!--@include: ../parts/wax.md-->\n"
        ),
        "docs/parts/wax.md": "## Wax\n\n[Up](#hive)\n",
        "docs/en/tools/index.md": "# Tools",
        "docs/en/comb.svg": PICTURE,
        "docs/public/bee.svg": PICTURE,
    },
    "docs/en/links.md",
    working=[
        *("hive", "./hive.md", "/hive.html", "/", "tools/", "tools/index.md", "hive#_2-große-co", "hive#thing"),
        *("hive#lid", "hive#top-part", "hive#wax", "/bee.svg", "![TEXT](/bee.svg)", "![TEXT](./comb.svg)"),
        '<a href="/b/hive.html">TEXT</a>',
    ],
    broken=[
        *("/en/hive", "hive/", "Hive", "/b/hive", "/parts/wax", "hive#thing-", "hive#roof", "hive#Lid", "./comb.svg"),
        *('<a href="/hive.html">TEXT</a>', '<a href="hive.md">TEXT</a>', "::: tip\n[TEXT](gone)\n:::"),
    ],
    fatal=["![TEXT](./gone.svg)", "<<< @/TEXT.js", "<!--@include: ./TEXT.md-->"],
    command="vitepress build docs",
    built_page="/b/links.html",
    output="docs/.vitepress/dist",
    base="/b/",
)

STARLIGHT = Project(
    "Starlight",
    {
        "package.json": '{"type": "module", "dependencies": {"astro": "*", "@astrojs/starlight": "*"}}',
        "astro.config.mjs": """
            import { defineConfig } from 'astro/config';
            import starlight from '@astrojs/starlight';
            const locales = { root: { label: 'English', lang: 'en' }, de: { label: 'Deutsch' } };
            export default defineConfig({
              redirects: { '/skep': '/the-hive/' },
              integrations: [starlight({ title: 'Bees', locales, pagefind: false })],
            });""",
        "src/content.config.ts": (
            "import { defineCollection } from 'astro:content';\n"
            "import { docsLoader } from '@astrojs/starlight/loaders';\n"
            "import { docsSchema } from '@astrojs/starlight/schema';\n"
            "export const collections = { docs: defineCollection({ loader: docsLoader(), schema: docsSchema() }) };\n"
        ),
        "src/content/docs/index.md": TITLED % "",
        "src/content/docs/The Hive.md": TITLED % "" + "## Größe & Co\n\n## Lid\n\n## Lid\n",
        "src/content/docs/care/moved.md": TITLED % "slug: elsewhere",
        "src/content/docs/tools.md": TITLED % "" + "## Smoker\n",
        "src/content/docs/de/tools.md": TITLED % "" + "## Rauch\n",
        "src/content/docs/draft.md": TITLED % "draft: true" + "[Unfinished](/nowhere/)",
        "src/pages/about.astro": "<p>About</p>",
        "src/assets/comb.svg": PICTURE,
        "public/bee.svg": PICTURE,
    },
    "src/content/docs/links.mdx",
    working=[
        *("/the-hive/", "../the-hive", "/elsewhere/", "/de/the-hive/#lid-1", "/de/tools/#rauch", "/about/", "/skep/"),
        *("/the-hive/#größe--co", "/tools/#_top", "/bee.svg", "![TEXT](../../assets/comb.svg)", "/de/"),
    ],
    broken=[
        *("./tools/", "tools.md", "/care/moved/", "/draft/", "/de/tools/#smoker", "/tools/#bees", "/fr/tools/"),
        *("/Tools/", '<a href="/gone/">TEXT</a>'),
    ],
    fatal=["![TEXT](./gone.svg)"],
    command="astro build",
    built_page="/links/",
    output="dist",
    head=TITLED % "",
)

_HUGO_LAYOUT = "<html><body>{{ .Content }}</body></html>"

HUGO = Project(
    "Hugo",
    {
        "hugo.toml": (
            'baseURL = "https://bees.test/"\n[permalinks]\nposts = "/:year/:month/:slug/"\n'
            "[markup.goldmark.parser]\nautoDefinitionTermID = true\n"
        ),
        "layouts/_default/single.html": _HUGO_LAYOUT,
        "layouts/_default/list.html": _HUGO_LAYOUT,
        "layouts/shortcodes/include.html": "{{ with site.GetPage (.Get 0) }}{{ .RenderShortcodes }}{{ end }}",
        "content/docs/The Hive.md": (
            TITLED % "aliases: [/skep]\ntags: [Wild Bees]"
            + '## Größe & Co\n\n## Roof {#top-part}\n\nQueen cell\n: A cup.\n\n{{% include "/parts/wax" %}}\n'
        ),
        "content/parts/wax.md": TITLED % "build:\n  render: never" + "## Wax\n",
        "content/docs/named.md": '+++\nslug = "other"\n+++\n',
        "content/docs/moved.md": TITLED % "url: /elsewhere/",
        "content/docs/draft.md": TITLED % "draft: true" + "[Unfinished](/nowhere/)",
        "content/docs/links/comb.svg": PICTURE,
        "content/docs/links/note.md": TITLED % "",
        "content/posts/first.md": "---\ntitle: A Swarm!\ndate: 2024-05-01\n---\n",
        "static/bee.svg": PICTURE,
    },
    "content/docs/links/index.md",
    working=[
        *("/docs/the-hive/", "../other", "/elsewhere/", "/skep/", "/docs/", "/tags/wild-bees/", "/2024/05/a-swarm/"),
        *("/index.xml", "/bee.svg", "![TEXT](comb.svg)", "../the-hive/#größe--co", "../the-hive/#queen-cell"),
        *("../the-hive/#wax", '{{< ref "/docs/named" >}}', '{{< relref "moved.md" >}}', '{{% ref path="/posts" %}}'),
        *('{{< relref "/docs/The Hive.md#top-part" >}}', '{{< ref "first" >}}'),
    ],
    broken=[
        *("/docs/named/", "/docs/moved/", "/docs/draft/", "/parts/wax/", "note/", "/posts/first/", "/tags/tame/"),
        *("../named.md", "/docs/The-Hive/", "../the-hive/#roof", '{{< ref "/docs/named#roof" >}}', "![TEXT](bee.svg)"),
        '{{< ref "/docs/named" >}}#roof',
    ],
    fatal=['{{< ref "gone" >}}', '{{< relref "/docs/draft.md" >}}', '{{< figure src="TEXT.png" >}}'],
    command="hugo --quiet",
    built_page="/docs/links/",
    output="public",
    head=TITLED % "",
)

JEKYLL = Project(
    "Jekyll",
    {
        "_config.yml": (
            "baseurl: /b\npermalink: pretty\nexclude: [private]\ncollections:\n  guides:\n    output: true\n"
            "plugins: [jekyll-redirect-from, jekyll-relative-links, jekyll-optional-front-matter]\n"
            "defaults:\n  - scope: {path: _guides}\n    values: {permalink: '/how/:name/'}\n"
        ),
        "hive.md": (
            TITLED % "redirect_from: /skep/"
            + "## 2. Größe & Co\n\n## बीज\n\n## Roof\n{: #top-part}\n\n{% include wax.md %}\n"
        ),
        "_includes/wax.md": "## Wax\n",
        "pages/who.md": TITLED % "permalink: /about/",
        "pages/bare.md": "# Bare\n",
        "draft.md": TITLED % "published: false" + "[Unfinished](/b/nowhere/)",
        "private/plan.md": TITLED % "" + "[Unfinished](/b/nowhere/)",
        "_guides/Feeding.md": TITLED % "",
        "_posts/2024-05-01-swarm.md": TITLED % "categories: News",
        "assets/bee.svg": PICTURE,
        "assets/main.scss": "---\n---\na { color: red }\n",
    },
    "links.md",
    working=[
        *("/b/hive/", "../hive/", "hive.md", "/b/about/", "/b/skep/", "/b/pages/bare/", "/b/how/feeding/"),
        *("/b/news/2024/05/01/swarm/", "{% link pages/who.md %}", "{% post_url 2024-05-01-swarm %}"),
        *("{{ '/about/' | relative_url }}", "{{ site.baseurl }}/assets/main.css", "![TEXT](../assets/bee.svg)"),
        *("{% link hive.md %}#2-größe--co", "../hive/#top-part", "../hive/#wax", "../hive/#बीज"),
    ],
    broken=[
        *("/hive/", "/b/hive.html", "/b/pages/who/", "/b/draft/", "/b/private/plan/", "/b/guides/Feeding/"),
        *("{{ '/gone/' | relative_url }}", "{{ site.baseurl }}/assets/main.scss", "{% link hive.md %}#clay"),
        '<a href="hive.md">TEXT</a>',
    ],
    fatal=["{% link gone.md %}", "{% post_url 2024-05-02-swarm %}", "{% include TEXT.md %}"],
    command="jekyll build --quiet",
    built_page="/b/links/",
    output="_site",
    base="/b/",
    head=TITLED % "",
)

MDBOOK = Project(
    "mdBook",
    {
        "book.toml": '[book]\ntitle = "Bees"\n[output.html.redirect]\n"/skep.html" = "hive.html"\n',
        "src/SUMMARY.md": "- [Hive](hive.md)\n- [Tools](tools/README.md)\n- [Links](links.md)\n- [Later]()\n",
        "src/hive.md": "# Hive\n\n## Größe & `Co`\n\n## Lid\n\n## Lid\n\n## Roof {#top-part}\n\n{{#include wax.md}}\n",
        "src/wax.md": "## Wax\n\n[Up](#hive)\n",
        "src/tools/README.md": "# Tools",
        "src/unlisted.md": "[Unfinished](nowhere.md)",
        "src/comb.svg": PICTURE,
    },
    "src/links.md",
    working=[
        *("hive.md", "hive.html", "tools/index.md", "tools/", "skep.html", "index.html", "print.html"),
        *("hive.md#größe--co", "hive.md#lid-1", "hive.md#top-part", "hive.md#wax", "![TEXT](comb.svg)"),
    ],
    broken=["unlisted.md", "wax.md", "tools/README.md", "hive.md#roof", "hive.md#Lid", "../book.toml"],
    fatal=["{{#include TEXT.rs:2:9}}", "{{#rustdoc_include TEXT.rs}}"],
    command="mdbook build",
    built_page="/links.html",
    output="book",
)

PROJECTS = {
    "mkdocs": MKDOCS,
    "sphinx": SPHINX,
    "myst": MYST,
    "docusaurus": DOCUSAURUS,
    "vitepress": VITEPRESS,
    "starlight": STARLIGHT,
    "hugo": HUGO,
    "jekyll": JEKYLL,
    "mdbook": MDBOOK,
}

ANTORA = Project(
    "Antora",
    {
        "antora.yml": "name: bees\nversion: 2\nasciidoc: {attributes: {box: hive.adoc@}}\nnav: [modules/ROOT/nav.adoc]",
        "modules/ROOT/nav.adoc": "* xref:hive.adoc[]\n* xref:tools:smoker.adoc[]\n",
        "modules/ROOT/pages/hive.adoc": (
            "= Hive\n:page-aliases: skep.adoc\n\n== Brood & box\n\n[#top-part]\n== Roof\n\n[[lid,The lid]]A lid.\n\n"
            "include::partial$wax.adoc[]\n\n----\n[[in-code]]\n----\n"
        ),
        "modules/ROOT/partials/wax.adoc": "== Wax\n\nSee <<lid>>.\n",
        "modules/ROOT/pages/care/feeding.adoc": "= Feeding\n",
        "modules/ROOT/images/comb.svg": PICTURE,
        "modules/ROOT/attachments/plan.txt": "",
        "modules/ROOT/examples/count.py": "",
        "modules/tools/pages/smoker.adoc": "= Smoker\n",
    },
    "modules/ROOT/pages/links.adoc",
    working=[
        *(f"xref:{to}[TEXT]" for to in ("hive.adoc", "{box}", "skep.adoc", "tools:smoker.adoc", "bees::hive.adoc")),
        *(f"xref:{to}[TEXT]" for to in ("2@bees:tools:smoker.adoc", "./care/feeding.adoc", "attachment$plan.txt")),
        *(f"xref:hive.adoc#{to}[TEXT]" for to in ("_brood_box", "brood-box", "top-part", "lid", "_wax")),
        *("<<_own,TEXT>>", "<<Own>> TEXT", "image::comb.svg[TEXT]", "link:hive.html[TEXT]"),
        "----\ninclude::example$count.py[tag=TEXT]\nxref:in-code.adoc[]\n----",
    ],
    broken=[
        *(f"xref:{to}[TEXT]" for to in ("hiev.adoc", "smoker.adoc", "tool:smoker.adoc", "attachment$plans.txt")),
        *(f"xref:hive.adoc#{to}[TEXT]" for to in ("_roof", "in-code", "_brood_bax")),
        *("<<gone,TEXT>>", "image:combs.svg[TEXT]", "include::partial$TEXT.adoc[]"),
    ],
    fatal=[],
    head="= Links\n\n== Own\n\n",
)

QUARTO = Project(
    "Quarto",
    {
        "_quarto.yml": "project: {type: book}\nbook: {chapters: [links.qmd, {part: Care, chapters: [hive.qmd]}]}",
        "hive.qmd": (
            "---\naliases: [skep.html]\n---\n\n# Hive {#sec-hive}\n\n## 2. Größe\n\n"
            "```{r}\n#| label: fig-comb\nplot()\n```\n\n"
            "::: {#tbl-yield}\n:::\n\n$$ a $$ {#eq-growth}\n\n{{< include _wax.qmd >}}\n"
        ),
        "_wax.qmd": "## Wax {#sec-wax}\n",
        "img/comb.svg": PICTURE,
    },
    "links.qmd",
    working=[
        *("hive.qmd", "hive.html", "/hive.qmd", "skep.html", "hive.qmd#größe", "hive.html#sec-wax", "img/comb.svg"),
        *("TEXT @sec-hive.", "TEXT [@fig-comb]", "TEXT @Fig-comb", "TEXT @fig-comb-2", "TEXT @tbl-yield"),
        *("TEXT [-@eq-growth] `@sec-code` me@sec-mail.test @smith-2020", "TEXT @sec-wax"),
    ],
    broken=["hiev.qmd", "hiev.html", "hive.qmd#2-größe", "TEXT @sec-gone", "TEXT @fig-cmob"],
    fatal=["{{< include _TEXT.qmd >}}"],
)

MINTLIFY = Project(
    "Mintlify",
    {
        "docs.json": (
            '{"navigation": {"groups": [{"group": "Bees", "pages": ["links", "care/hive", "GET /bees"]}]},\n'
            '"redirects": {"$ref": "./moved.json"}}'
        ),
        "moved.json": '[{"source": "/skep/:name", "destination": "/care/:name"}, {"$ref": "moved.json"}]',
        "care/hive.mdx": (
            'import Wax from "/snippets/wax.mdx"\n\n## What\'s inside?\n\n'
            '<Accordion title="Watering tips">a</Accordion>\n\n'
            '<ParamField path="queenAge" />\n\n<Wax />\n'
        ),
        "snippets/wax.mdx": "## Wax\n",
        "images/comb.svg": PICTURE,
    },
    "links.mdx",
    working=[
        *("/care/hive", "care/hive", "/care/hive/", "/care", "/skep/hive", "/", "/images/comb.svg"),
        *(f"/care/hive#{to}" for to in ("watering-tips", "what’s-inside%3F", "whats-inside", "param-queen-age", "wax")),
    ],
    broken=["/care/hiev", "/hive", "/care/hive#roof", "/images/combs.svg", '<Card href="/skep/gone">TEXT</Card>'],
    fatal=[],
)

# These are labelled from their manuals, and no test builds them.
UNBUILT_PROJECTS = {"antora": ANTORA, "quarto": QUARTO, "mintlify": MINTLIFY}
