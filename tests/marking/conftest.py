import os
import threading
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from browsers import chromium, firefox
from ottermark.gradebook import Desk
from ottermark.marking.access import Access
from ottermark.marking.app import create_app
from ottermark.marking.refresher import Refresher


@pytest.fixture
def access():
    return Access("Marker 0")


@pytest.fixture
def client(tmp_path, access):
    client = create_app(tmp_path, access, Refresher(tmp_path)).test_client()
    client.environ_base["HTTP_X_TOKEN"] = access.token
    return client


@pytest.fixture(scope="module")
def browser():
    with (firefox if os.environ.get("MARKING_BROWSER") == "firefox" else chromium)() as browser:
        yield browser


@pytest.fixture
def site(tmp_path, access):
    app = create_app(tmp_path, access, Refresher(tmp_path))
    server = make_server("127.0.0.1", 0, app, threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    yield SimpleNamespace(address=f"http://127.0.0.1:{server.port}/", port=server.port)
    server.shutdown()
    thread.join()


@pytest.fixture
def visit(tmp_path, browser, site, access):
    """Opens a tab as the command does, or with a marker's link.

    No tab may raise, or ask any other server for anything.
    """
    contexts, surprises = [], []

    def visit(marker=None, **options):
        contexts.append(browser.new_context(**options))
        contexts[-1].set_default_timeout(10_000)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: surprises.append(error))
        own = (site.address, "blob:", "data:")
        page.on("request", lambda r: r.url.startswith(own) or surprises.append(r.url))
        with Desk.open(tmp_path) as book:
            key = f"token={book.team.invite(marker)[1]}" if marker else None
        page.goto(f"{site.address}#{key or f'ticket={access.issue_ticket()}'}")
        expect(page.locator("h1")).to_have_text("priors")
        page.locator("main[aria-busy=false]").wait_for()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not surprises
