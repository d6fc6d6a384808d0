import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def choose(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})


def ask(page, question):
    page.keyboard.type(question)
    page.keyboard.press("Enter")


def test_a_conversation_by_keyboard_at_a_phones_width(serve, browser, lighthouse):
    client, requests = serve(), []
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.on("request", lambda request: requests.append(request.url))
    page.goto(str(client.base_url))
    choose(page, "lighthouse.md", lighthouse.read_bytes())
    expect(page.locator("#question")).to_be_focused()
    ask(page, "Who was the longest-serving keeper?")
    expect(page.locator("mark")).to_have_text("Magnus Isbister")
    client.delete(next(url for url in requests if "/documents/" in url))  # As if it had expired.
    ask(page, "When did he arrive?")
    expect(page.locator("mark")).to_have_text("1868")
    expect(page.locator("#map button").first).to_have_text("1")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert all(url.startswith(str(client.base_url)) for url in requests)


def test_markup_stays_text_and_offsets_count_code_points(serve, browser):
    page = browser.new_page()
    page.goto(str(serve().base_url))
    choose(page, "<i>.txt", "🙂\x10 \r\n Zoë won. <img src=x> <script>x()</script>".encode())
    expect(page.locator("#question")).to_be_focused()
    ask(page, "Who won <b>?")
    expect(page.locator("mark")).to_have_text("Zoë")
    assert page.locator("main :is(img, script, i, b)").count() == 0


def test_errors_are_shown_in_words(serve, browser):
    page = browser.new_page()
    page.goto(str(serve(token="sesame").base_url))
    choose(page, "a.txt", b"\x00\x01\x02")
    expect(page.get_by_role("alert")).to_contain_text("needs its API token")
    page.fill("#token", "sesame")
    page.focus("#question")
    ask(page, "Who?")
    expect(page.get_by_role("alert")).to_contain_text("a.txt is binary")
