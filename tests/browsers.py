"""Real Chromium, for the tests of the pages."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

# Each piece would set window.ran if a page took it for markup. None names another host.
SCRIPT = (
    "\"'></textarea></title></pre><script>window.ran=1</script>"
    "<img class=planted src=x onerror='window.ran=1'>"
)


@contextmanager
def chromium():
    executable = shutil.which("chromium")
    if executable is None:
        if os.environ.get("CI"):
            pytest.fail("There is no chromium on the PATH.")
        pytest.skip("There is no chromium on the PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        yield browser
        browser.close()


@contextmanager
def firefox():
    """Debian's own Firefox, which Playwright drives through WebDriver BiDi."""
    with sync_playwright() as playwright:
        executable = shutil.which("firefox") or shutil.which("firefox-esr")
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=executable)
        yield browser
        browser.close()


def assert_stayed_text(page):
    """For a page whose Content Security Policy is bypassed, so that escaping alone must do."""
    assert page.evaluate("window.ran") is None
    assert page.locator("body script, .planted").count() == 0
    assert "<script>window.ran=1</script>" in page.locator("body").text_content()


def overflows(page, width=360):
    page.set_viewport_size({"width": width, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
