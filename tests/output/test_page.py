"""The page in a real browser."""

import re
import shutil

import pytest

from kit import table

HOSTILE = '<img src=//a.test/x onerror="document.title=1"></style></script><script>document.title=1</script>'
# The least contrast of any text with what is behind it, as WCAG works it out.
CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = (node) => getComputedStyle(node).backgroundColor.startsWith("rgba")
    ? behind(node.parentElement) : getComputedStyle(node).backgroundColor;
  const ratios = [...document.querySelectorAll("body *:not(script)")]
    .filter((node) => [...node.childNodes].some((child) => child.nodeType == 3 && child.data.trim()))
    .map((node) => light(getComputedStyle(node).color) / light(behind(node)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a repository's page. Each visit must load nothing else, and raise no error."""
    troubles, pages, file = [], [], tmp_path / "page.html"

    def open_page(repo, *flags, anchor="", **settings):
        repo.call("report", "--output", str(file), *flags)
        pages.append(page := browser.new_page(**settings))
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or troubles.append(request.url))
        for event in "console", "pageerror", "dialog":
            page.on(event, troubles.append)
        page.goto(file.as_uri() + anchor)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert troubles == []


@pytest.fixture
def mixed(repo):
    """Something of each kind that holds, and something that does not."""
    first = repo.push("Start")
    repo.claim("2", "ls src | wc -l").push()
    repo.put("src/c.py", "").push()
    repo.add("### F3. Prices were café-fresh\n**Amends:** F1.\n**Severity:** low")
    repo.add(
        f"### F4. The clock was right\n**Retracts:** F2.\n**Severity:** high\n\nIn commit {first} and commit abcdef1."
    )
    repo.call("fix", exit=1)
    rows = ("DRV-02 ; 1 ; `echo 2` ; -", "DRV-03 ; 1 ; `echo 1` ; tool:no-such-tool", "DRV-04 ; 0 ; `cat gone` ; -")
    repo.add(table("ID ; VALUE ; COMMAND ; NEEDS", *rows), "AGENTS.md")
    rows = ("INV-01 ; `true` ; 0", "INV-02 ; `tallymark --citations` ; 0", "INV-03 ; `tallymark --links` ; 0")
    repo.add(table("ID ; COMMAND ; EXPECT", *rows, 'INV-04 ; `test -z "$(git status --porcelain)"` ; 0'), "AGENTS.md")
    rows = ("PIN-01 ; a ; 1 ; requirements.txt", "PIN-02 ; b ; 1 ; requirements.txt")
    repo.put("SOURCES.md", table("ID ; SOURCE ; VERSION ; WHERE", *rows)).put("requirements.txt", "a==1\nb==2\n").push()
    repo.first = first
    return repo


def results(page):
    rows = page.locator("tbody tr").all()
    return {row.locator(".id").inner_text(): row.locator(".pill").inner_text()[2:] for row in rows}


def shown(page):
    return page.locator(".entry:not([hidden]) > summary > .id").all_inner_texts()


def test_the_first_screen_has_the_verdict_its_commit_and_the_reasons(mixed, visit):
    page = visit(mixed, viewport={"width": 1280, "height": 720})
    assert page.get_by_role("heading", name="The record fails").is_visible()
    assert mixed.git("rev-parse", "HEAD")[:12] in page.locator("header").inner_text()
    assert page.get_by_role("link", name="Claims 1 of 4 hold").is_visible()
    assert page.locator(".rule").get_by_text("the table says 1, the command gives 2").bounding_box()["y"] < 700


def test_each_row_has_the_status_of_its_findings(mixed, visit):
    page = visit(mixed.add("An edit."))
    holding = ["DRV-01", "INV-01", "INV-03", mixed.first[:12], "PIN-01"]
    failing = ["DRV-02", "DRV-04", "INV-02", "abcdef1", "PIN-02"]
    others = {"DRV-03": "skipped", "INV-04": "not confirmed"}
    assert results(page) == dict.fromkeys(holding, "holds") | dict.fromkeys(failing, "fails") | others
    assert page.locator("tr", has_text="DRV-02").locator("td").all_inner_texts()[:3] == ["1", "echo 2", "2"]
    assert "with uncommitted changes" in page.locator("header").inner_text()
    assert results(visit(mixed, "--commands", "none"))["DRV-01"] == "not confirmed"


def test_search_and_filters_by_keyboard_alone(mixed, visit):
    page = visit(mixed)
    page.keyboard.press("/")
    page.keyboard.type("CAFE amends")
    assert (shown(page), page.get_by_role("status").inner_text()) == (["F3"], "1 of 4 shown")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_selector("#entry-F1[open]")
    assert (len(shown(page)), page.locator(":focus").inner_text().split()[0]) == (4, "F1")
    for key in "/", "Tab", "r":
        page.keyboard.press(key)
    assert shown(page) == ["F2"]
    page.get_by_label("Severity").select_option("high")
    assert shown(page) == []


def test_the_picture_has_an_arrow_for_each_correction(mixed, visit):
    groups = visit(mixed).locator(".group").all()
    found = [(one.locator(".arrow").get_attribute("class"), *one.locator(".id").all_inner_texts()) for one in groups]
    assert found == [("arrow retracts", "F4", "F2"), ("arrow amends", "F3", "F1")]


def test_the_timeline_puts_each_span_at_its_commits(mixed, visit):
    assert visit(mixed).locator("#history").count() == 0
    page = visit(mixed, "--history")
    assert "1 commit and 0 days" in page.locator(".lanes").text_content()
    for id, start, words in ("DRV-01", 0.5, "1 commit"), ("DRV-02", 0.75, "1 commit, still false"):
        lane = page.locator(".lane", has_text=f"claim {id}")
        track, bar = (lane.locator(name).bounding_box() for name in ("svg", "rect"))
        shares = (bar["x"] - track["x"]) / track["width"], bar["width"] / track["width"]
        assert (shares, lane.locator(".long").inner_text()) == (pytest.approx((start, 0.25), abs=0.01), words)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_is_readable_on_a_phone(mixed, visit, scheme):
    mixed.add(f"### F5. {'long' * 60}\n**Supersedes:** F4.\n\n```\n{'wide ' * 80}\n```").push()
    page = visit(mixed, "--history", viewport={"width": 320, "height": 640}, color_scheme=scheme)
    page.evaluate("document.querySelectorAll('details').forEach((one) => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.evaluate(CONTRAST) >= 4.5
    red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert (red < 128) == (scheme == "dark")


def test_a_records_text_stays_text(repo, visit):
    code = f"`{HOSTILE}`"
    repo.add(
        f"### F3. {code}\n**Amends:** F1.\n**Kind:** {code}\n\n{HOSTILE}\n\n[a](javascript:x) ![b](//a.test/b) \u202e"
    )
    repo.claim(code, f"echo '{HOSTILE}x'", FACT=code).put('"><b>.md', f"See F9 {code}").push(HOSTILE)
    page = visit(repo, "--history", anchor="#entry-F3", bypass_csp=True)
    assert (page.title(), page.locator("img, main script, main style, a:not([href^='#'])").count()) == ("log: fails", 0)
    text = page.locator("#entry-F3").inner_text()
    assert (text.count(HOSTILE), "\\u202e" in text) == (3, True)
    assert page.locator("tbody td").all_inner_texts()[:3] == [HOSTILE, f"echo '{HOSTILE}x'", f"{HOSTILE}x"]


def test_a_thousand_entries(blank, visit):
    entries = (f"### E{n}. Fault\n{f'**Amends:** E{n - 1}.' * (n % 10 == 0)}\n\nword{n}x\n" for n in range(1, 1001))
    page = visit(blank.put("LEDGER.md", "\n".join(entries)))
    assert (page.locator(".group:visible").count(), page.locator(".rule li:visible").count() < 10) == (12, True)
    page.get_by_role("searchbox").fill("word777x")
    assert shown(page) == ["E777"]
    page.get_by_role("searchbox").fill("e10")
    page.keyboard.press("Enter")
    assert page.locator(".entry[open]").get_attribute("id") == "entry-E10"


def test_without_javascript_only_the_search_is_lacking(mixed, visit):
    page = visit(mixed, java_script_enabled=False)
    assert (len(shown(page)), len(results(page)), page.get_by_role("searchbox").count()) == (4, 12, 0)


def test_a_row_that_cannot_be_read_is_counted_and_fails(repo, visit):
    repo.claim("1", "echo 1").edit(
        "AGENTS.md", "`echo 1` |\n", "`echo 1` |\n| DRV-02 | 2 | `ls | wc -l` |\n| DRV-03 |\n"
    )
    page = visit(repo.add("It is 4<!--=DRV-01-->."))
    assert results(page) == {"DRV-01": "holds", "DRV-02": "fails", "DRV-03": "fails"}
    assert "the text says 4" in page.locator("tr", has_text="DRV-01").inner_text()


def test_titles_and_statuses_are_as_they_were_typed(blank, visit):
    for number, status in enumerate(("Accepted", "Deprecated", "Rejected"), 1):
        blank.put(
            f"docs/adr/000{number}-a.md", f"# {number}. Use Result<T> in 2*3*4\n\nStatus: {status}\n\nSee ADR 3.\n"
        )
    blank.push()
    page = visit(blank, anchor="#%")
    said = [text.split(" ", 1)[1].strip() for text in page.locator(".entry summary").all_inner_texts()]
    assert said == [f"Use Result<T> in 2*3*4{mark}" for mark in ("", " deprecated", " rejected")]
    page.get_by_role("searchbox").fill("ADR-3")
    page.keyboard.press("Enter")
    assert page.locator(".entry[open]").get_attribute("id") == "entry-0003"


def test_a_row_does_not_fail_for_a_claim_that_it_quotes(repo, visit):
    rows = ("DRV-01 ; jobs ; 1 ; `echo 2`", "DRV-02 ; of 2<!--=DRV-01--> ; 1 ; `echo 1`")
    page = visit(repo.put("AGENTS.md", table("ID ; FACT ; VALUE ; COMMAND", *rows)))
    assert results(page) == {"DRV-01": "fails", "DRV-02": "holds"}
