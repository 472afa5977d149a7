"""Links as documentation sites resolve them. Each site has one page of links, and a ~ in one stands for a space."""

import pytest

HEAT = "# Setup\n\n## Heat {#warm}\n\n## 1. Café, a_b\n\n## Same\n\n## Same\n"
DRAFT = "---\ndraft: true\n---\n"

# The files of each site, the page with the links, and its targets that are alive, dead and unknown.
SITES = {
    "vitepress": (
        {
            "docs/.vitepress/config.mts": "// srcDir: 'old'\n"
            "export default { base: '/w/', rewrites: {'en/:a*': ':a*'} }",
            "docs/guide/setup.md": HEAT,
            "docs/guide/index.md": "<!--@include: ./setup.md-->",
            "docs/en/faq.md": "",
            "docs/pkg/[name].md": "",
            "docs/public/logo.png": "",
            "docs/.gitignore": "api/",
        },
        "docs/guide/a.md",
        "/guide/setup setup ./setup.html#warm /guide/setup.md /guide/ /logo.png /faq setup.md#_1-cafe-a-b setup#same-1",
        "/guide/gone gone gone.md gone.html /gone.png setup#heat /en/faq /setup /LEDGER.md "
        "/guide/setup/ setup/ /pkg/b/c",
        "/guide/#warm /pkg/b /api/x /sitemap.xml",
    ),
    "docusaurus": (
        {
            "site/docusaurus.config.ts": "export default {baseUrl: '/w/', "
            "presets: [['classic', {'docs': {path: '../d'}}]]}",
            "d/01-guide/02-setup.md": HEAT,
            "d/01-guide/b.md": "---\nid: named\n---\n",
            "d/01-guide/c.mdx": "---\nslug: /top\n---\n",
            "d/api/api.md": "",
            "site/versioned_docs/version-1.0/old.md": "",
            "site/i18n/fr/code.json": "",
            "site/blog/2026-03-01-hello.md": "",
            "site/src/pages/help.tsx": "",
            "site/static/img/a.png": "",
        },
        "d/01-guide/a.mdx",
        "/docs/guide/setup#warm setup named /w/docs/top ../api /docs/1.0/old /fr/docs/top /blog/2026/03/01/hello /help "
        "/img/a.png @site/static/img/a.png api/api.md /01-guide/b.md",
        "/docs/guide/b /docs/01-guide/02-setup /docs/guide/c /guide/setup /img/b.png setup#heat",
        "/docs/category/guide",
    ),
    "mkdocs": (
        {
            "mkdocs.yml": "site_url: https://example.com/w/\nx: !!python/name:a.b\n"
            "plugins:\n- redirects: {redirect_maps: {old.md: index.md}}",
            "docs/guide/setup.md": HEAT + "<!-- md:setting tab -->",
            "docs/index.md": "::: widget.Parser",
            "docs/img/a.png": "",
        },
        "docs/guide/a.md",
        "../setup/ /w/guide/setup/#warm setup.md#1-cafe-a_b setup.md#same_1 ../../img/a.png /w/old/ /w/",
        "setup /guide/setup/ /w/gone/ setup.md#heat gone.md ../setup.html",
        "/LEDGER.md setup.md#tab ../index.md#widget.Parser ../../feed_rss_created.xml",
    ),
    "mdbook": (
        {"book.toml": '[book]\nsrc = "b"', "b/setup.md": HEAT, "b/part/README.md": ""},
        "b/a.md",
        "setup.html#warm /setup.html part/index.html setup.md#warm print.html",
        "gone.html setup.html#heat",
        "",
    ),
    "jekyll": (
        {
            "docs/_config.yml": "baseurl: /w\ncollections: {guides: {permalink: '/g/:path/'}}",
            "docs/setup.md": "# Setup\n{: #warm}\n",
            "docs/b.md": "---\npermalink: /about/\nredirect_from:\n  - /old\n---\n",
            "docs/_guides/x.md": "",
            "docs/_posts/2026-03-01-hello.md": "",
        },
        "docs/a.md",
        "setup setup.html#warm /w/about/ /w/old /w/g/x/ /w/2026/03/01/hello.html /setup.md {{site.baseurl}}/about/ "
        "{{~site.baseurl~}}{%~link~b.md~%} {{~'/g/x/'~|~relative_url~}} {%~post_url~2026-03-01-hello~%} {{~page.x~}}",
        "/about/ /w/b {{~site.baseurl~}}/gone {%~link~gone.md~%} {%~post_url~2026-03-01-gone~%}",
        "",
    ),
    "hugo": (
        {
            "config.toml": 'baseURL = "https://example.com/"\n[languages.fr]\n[permalinks]\nblog = "/:year/:slug/"',
            "content/guide/Setup.md": HEAT,
            "content/guide/Setup.fr.md": "",
            "content/guide/b/index.md": '+++\nslug = "named"\naliases = ["/old"]\n+++\n',
            "static/a.png": "",
            "content/blog/p.md": "---\nslug: hello\ndate: 2020-03-01\n---\n",
        },
        "content/guide/a.md",
        "/guide/setup/#warm ../named /fr/guide/setup /old /guide /a.png "
        '{{<~ref~"Setup.md#warm"~>}} {{%~relref~"/guide/b"~%}}',
        'named /guide/b/ /gone.png /2020/gone/ {{<~ref~"gone"~>}} {{<~ref~"b#gone"~>}}',
        "/tags/x /2020/hello/",
    ),
    "hugo with its hook for links": (
        {"hugo.yaml": "languages: {en: {}, fr: {}}", "content/guide/b.md": "---\nslug: named\n---\n"},
        "content/guide/a.md",
        "b /guide/b /guide/named/",
        "named",
        "",
    ),
    "starlight": (
        {"astro.config.mjs": "starlight({})", "src/content/docs/Guide/setup.md": HEAT, "public/a.png": ""},
        "src/content/docs/a.mdx",
        "/guide/setup/#same ../guide/setup /a.png",
        "/guide/gone/ guide/setup",
        "",
    ),
    "mintlify": (
        {
            "d/docs.json": '{"navigation": [], "redirects": [{"source": "/old"}]}',
            "d/guide/setup.mdx": HEAT + '<Step title="Go on">',
        },
        "d/a.mdx",
        "/guide/setup#1-cafe-ab guide/setup /old",
        "/guide/gone /guide/setup#gone",
        "/guide/setup#go-on",
    ),
    "zola": (
        {"config.toml": 'base_url = "/"', "content/guide/first_steps.md": HEAT},
        "content/a.md",
        "@/guide/first_steps.md#warm /guide/first-steps/",
        "@/gone.md",
        "",
    ),
    "sphinx": (
        {"d/conf.py": "extensions = ['myst_parser']", "d/b.md": "(spot)=\n# B", "d/c.rst": ""},
        "d/a.md",
        "b c spot #spot",
        "gone.md",
        "elsewhere",
    ),
    "docsify": (
        {"d/index.html": "window.$docsify = {}", "d/README.md": ""},
        "d/x/a.md",
        "README.md /README",
        "gone.md",
        "",
    ),
    "wiki": ({"wiki/Home.md": "", "wiki/x/First steps.md": ""}, "wiki/a.md", "Home First-steps", "Gone", ""),
    "a part of a page": (
        {"mkdocs.yml": "", "docs/b.md": '--8<-- "snippets/a.md"'},
        "docs/snippets/a.md",
        "",
        "/gone/",
        "#elsewhere",
    ),
    "a page about snippets": ({"mkdocs.yml": ""}, "docs/snippets/a.md", "", "#gone ../deep-link", ""),
    "redirects with wildcards": (
        {
            "mkdocs.yml": "",
            "_redirects": "/docs-v1* /\n/old/:slug /new/:slug\n/* /index.html\n",
            "netlify.toml": '[[redirects]]\nfrom = "/fr/*"\nto = "/fr/404.html"\nstatus = 404',
            "vercel.json": '{"headers": [{"source": "/h/(.*)", "headers": []}], "redirects": [{"source": "/r/:a*"}]}',
        },
        "docs/a.md",
        "",
        "/gone/ /docs-v2/ /old/a/b /h/a /fr/a old/a.md",
        "/docs-v1.2/a /old/a/ /r /r/a/b",
    ),
    "a draft of hugo": ({"hugo.toml": "", "content/b.md": DRAFT}, "content/a.md", "", "/b/ {{<~ref~b~>}}", ""),
    "drafts that are built": (
        {"hugo.toml": "buildDrafts = true", "content/b.md": DRAFT},
        "content/a.md",
        "/b/",
        "",
        "",
    ),
    "a draft of docusaurus": ({"docusaurus.config.js": "", "docs/b.md": DRAFT}, "docs/a.md", "", "b", ""),
    "a draft of jekyll": ({"_config.yml": "a: b", "b.md": "---\npublished: false\n---\n"}, "a.md", "", "b.html", ""),
    "settings that do not parse": ({"mkdocs.yml": "a: ["}, "docs/a.md", "", "gone.md", "/guide/"),
    "mdx with no settings": ({"docs/b.mdx": HEAT}, "docs/a.mdx", "", "gone.md #gone", "/guide/ b.mdx#warm"),
    "no site": ({"config.toml": "", "docs/setup.md": HEAT}, "docs/a.md", "", "/setup setup setup.md#warm", ""),
}


@pytest.mark.parametrize("name", SITES)
def test_links_of_a_site(repo, name):
    files, page, alive, dead, unknown = SITES[name]
    for path, text in files.items():
        repo.put(path, text)
    targets = f"{alive} {dead} {unknown}".split()
    repo.put(page, "".join(f"[a]({target.replace('~', ' ')})\n" for target in targets)).commit()
    statuses = {
        targets[place.line - 1]: finding.status
        for finding in repo.check(only="link").findings
        for place in (finding.place, *finding.related)
    }
    assert statuses == dict.fromkeys(dead.split(), "fail") | dict.fromkeys(unknown.split(), "note")


def test_a_site_at_the_root_hides_no_rename_and_no_ignored_file(repo):
    repo.put("_config.yml", "theme: minima").put(".gitignore", "out/").put(
        "README.md", "[a](/src/) [b](out/a.md)"
    ).commit()
    repo.git("mv", "src", "lib")
    assert [(f.status, f.actual) for f in repo.check(only="link").findings] == [("fail", "/lib/"), ("fail", None)]


def test_routes_that_a_script_computes_are_one_note(repo):
    repo.put("docusaurus.config.js", "export default {docs: {routeBasePath: findRoute()}}")
    for number in range(8):
        repo.put(f"docs/p{number}.md", f"[a](/manual/p{number})")
    repo.put("docs/a.md", "[a](/manual/gone)").commit()
    assert [(f.status, len(f.related)) for f in repo.check(only="link").findings] == [("fail", 0), ("note", 7)]


def test_an_address_without_its_scheme_fails_where_a_plugin_adds_pages(repo):
    repo.put("mkdocs.yml", "plugins: [gen-files]").put("docs/a.md", "[a](example.org)\n[b](made/)").commit()
    assert [(f.status, f.line) for f in repo.check(only="link").findings] == [("fail", 1), ("note", 2)]


def test_the_note_for_a_wildcard_names_its_file(repo):
    repo.put("mkdocs.yml", "").put("_redirects", "/old* /").put("docs/a.md", "[a](/old/b)").commit()
    assert "_redirects" in repo.check(only="link").findings[0].message


def test_a_file_outside_the_site_is_read_as_on_github(repo):
    repo.put("docs/.vitepress/config.ts", "").put("docs/setup.md", HEAT).put("README.md", "[a](/setup)").commit()
    assert repo.check(only="link").exit == 1
