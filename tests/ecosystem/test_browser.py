"""Reports in headless Chromium, at a desk and on a phone."""

import shutil

import pictured
import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
REPORTS = {
    "exact": (pictured.globe, "p > 0.5"),
    "regression": (pictured.line, 'a["M"] - a["F"]'),
    "hostile": (pictured.hostile, pictured.HOSTILE_QUESTION),
}


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "these tests need `chromium` on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for name, (belief, question) in REPORTS.items():
        belief().report(folder / f"{name}.html", question)
    return {name: (folder / f"{name}.html").as_uri() for name in REPORTS}


@pytest.mark.parametrize("width", [1200, 360])
@pytest.mark.parametrize("name", REPORTS)
def test_a_report_loads_alone_and_fits_the_screen(browser, addresses, name, width):
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(addresses[name])
    for summary in page.locator("summary").all():
        summary.click()
    assert [url for url in requests if not url.startswith("data:")] == [addresses[name]]
    assert messages == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    widths = page.evaluate("[...document.images].map(each => each.naturalWidth)")
    assert len(widths) >= 5
    assert min(widths) > 300
    assert page.locator(".answers li").first.bounding_box()["y"] + page.evaluate("scrollY") < 400


def test_labels_are_shown_and_never_run(browser, addresses):
    page = browser.new_page(bypass_csp=True)  # The escaping must hold without the page's policy.
    page.goto(addresses["hostile"])
    assert page.evaluate("[window.ran, document.scripts.length]") == [None, 0]
    for label in pictured.HOSTILE:
        assert f"a[{label}]" in page.locator("#unknowns table").inner_text()


def test_an_index_is_set_as_a_subscript(browser, addresses):
    page = browser.new_page()
    page.goto(addresses["regression"])
    base, index = (each.bounding_box() for each in page.locator("msub > *").all()[:2])
    assert index["y"] + index["height"] > base["y"] + base["height"] + 1
