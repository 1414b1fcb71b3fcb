"""Several markers at once, and the page behind a proxy."""

import csv
import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from graded_classes import UNREADABLE, record, result
from marking_page import TWO_ITEMS, press, shown
from ottermark.errors import OttermarkError
from ottermark.gradebook import Desk, team
from ottermark.marking.access import Access
from ottermark.marking.app import create_app
from ottermark.marking.refresher import Refresher

ANSWERS = int(os.environ.get("TEAM_ANSWERS", "18"))
KEYS_AND_POINTS = [(("1",), 1), (("1", "2"), 2), (("p", "0.5"), 0.5)]


def invite(client, name):
    token = client.put("/api/markers/", json={"name": name}).json["link"].partition("=")[2]
    guest = client.application.test_client()
    guest.environ_base["HTTP_X_TOKEN"] = token
    return guest


def take(client, after="/written/why", **headers):
    return client.get(f"/api{after}/next", headers=headers).json["place"]


@contextmanager
def serving(folder, port):
    command = [Path(sys.executable).with_name("ottermark"), "mark", folder, "--no-browser"]
    with subprocess.Popen([*command, "--port", str(port)], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def test_markers_who_race_are_never_handed_one_answer(tmp_path, client):
    record(tmp_path, [result()] * 40)

    def work(guest):
        places = [take(guest)]
        while places[-1] != "/":
            form = {"points": "1", "comment": "", "revision": 1}
            assert guest.put(f"/api{places[-1]}", json=form).status_code == 200
            places.append(take(guest, places[-1]))
        return places[:-1]

    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(work, [invite(client, f"Marker {n}") for n in range(1, 5)]))
    places = [place for share in shares for place in share]
    assert len(places) == len(set(places)) == 40


def test_an_answer_comes_back_when_it_is_left_or_abandoned(tmp_path, client, monkeypatch):
    record(tmp_path, [result()])
    guest = invite(client, "Marker 1")
    only = take(guest)
    assert take(client) == take(guest, **{"X-Tab": "another"}) == "/"
    assert "1 open with <bdi>Marker 1" in client.get("/api/").json["html"]
    guest.put("/api/leave")
    assert take(client) == only

    start = time.time()
    monkeypatch.setattr(team.time, "time", lambda: start + 0.9 * team.CLAIM_SECONDS)
    assert client.put(f"/api{only}/hold").json == {"other": None}
    monkeypatch.setattr(team.time, "time", lambda: start + 1.5 * team.CLAIM_SECONDS)
    assert take(guest) == "/"
    monkeypatch.setattr(team.time, "time", lambda: start + 2 * team.CLAIM_SECONDS)
    assert take(guest) == only
    assert client.put(f"/api{only}/hold").json == {"other": "Marker 1"}


def test_a_late_word_about_the_last_answer_does_not_free_the_next(tmp_path, client):
    record(tmp_path, [result()] * 2)
    first = take(client)
    client.put(f"/api{first}", json={"points": "1", "comment": "", "revision": 1})
    assert take(client, first) != "/"
    client.put(f"/api{first}/hold")
    assert take(invite(client, "Marker 1")) == "/"


def test_a_running_page_sees_regrades_and_changes_from_elsewhere(tmp_path, client):
    def left():
        return re.findall(r">Mark (\d+) answer", client.get("/api/").json["html"])

    record(tmp_path, [result()], TWO_ITEMS)
    assert left() == ["1"]
    with Desk.open(tmp_path) as book:
        book.set_mark(1, "why", None, items=[1], revision=1)
        assert left() == []
        item = book.rubric("why").items[0]
        book.change_item("why", item, replace(item, removed=True), "Marker 1")
    assert left() == ["1"]
    record(tmp_path, [result(), UNREADABLE], TWO_ITEMS)
    assert left() == ["2"]
    assert "The file is empty." in client.get("/api/").json["html"]


def test_the_overview_shows_a_harsh_marker(tmp_path, client):
    record(tmp_path, [result()] * 4)
    with Desk.open(tmp_path) as book:
        for number, (name, points) in enumerate([("A", 2), ("A", 1), ("B", 0), ("B", 1)], 1):
            book.set_mark(number, "why", points, revision=1, marker=f"Marker {name}")
    text = " ".join(re.sub("<.*?>", " ", client.get("/api/").json["html"]).split())
    assert "Marker A 2 marks mean 1.5 of 2 +0.5" in text
    assert "Marker B 2 marks mean 0.5 of 2 −0.5" in text


def test_only_the_host_gives_links_and_a_new_one_ends_the_old(tmp_path, client):
    record(tmp_path, [result()])
    first = invite(client, "Marker 1")
    assert first.put("/api/markers/", json={"name": "Marker 2"}).status_code == 403
    assert first.put("/api/markers/withdraw", json={"name": "Marker 1"}).status_code == 403
    second = invite(client, " marker  1")
    assert first.get("/api/").status_code == 403
    assert second.get("/api/").json["marker"] == "Marker 1"
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("gradebook*"))
    assert second.environ_base["HTTP_X_TOKEN"].encode() not in stored


def test_a_tab_of_another_assignment_cannot_save_here(tmp_path, client):
    record(tmp_path, [result()])
    form = {"points": "1", "comment": "", "revision": 1}
    place, book = take(client), client.get("/api/").json["book"]
    assert client.put(f"/api{place}", json=form, headers={"X-Book": "other"}).status_code == 403
    assert client.put(f"/api{place}", json=form, headers={"X-Book": book}).status_code == 200


@pytest.mark.parametrize("passed_on", ["", "/user/a%40b/proxy/8123"])
def test_a_proxy_may_strip_its_path_or_pass_it_on(tmp_path, passed_on):
    record(tmp_path, [result()])
    access = Access(url="https://hub.invalid/user/a%40b/proxy/8123")
    client = create_app(tmp_path, access, Refresher(tmp_path)).test_client()
    headers = {"Host": "hub.invalid", "X-Token": access.token, "Authorization": "the proxy's"}
    with client.get(f"{passed_on}/", headers=headers) as shell:
        addresses = re.findall(r'(?:href|src)="([^"#:]+)"', shell.text)
    assert len(addresses) == 3
    for address in [*addresses, "api/"]:
        assert not address.startswith("/")
        with client.get(f"{passed_on}/{address}", headers=headers) as response:
            assert response.status_code == 200
    link = client.put(f"{passed_on}/api/markers/", json={"name": "A"}, headers=headers).json["link"]
    assert link.startswith("https://hub.invalid/user/a%40b/proxy/8123/#token=")
    refused = client.get(f"{passed_on}/", headers={"Host": "other.invalid"})
    assert (refused.status_code, "--url" in refused.text) == (400, True)


@pytest.mark.parametrize("url", ["/proxy/8123/", "hub.invalid/x", "https://[x/", "https://a/#b"])
def test_half_an_address_is_refused(url):
    with pytest.raises(OttermarkError, match="whole address"):
        Access(url=url)


def test_three_markers_finish_despite_a_lost_network_and_a_killed_server(tmp_path, browser):
    record(tmp_path, [result(f"Answer {number}") for number in range(ANSWERS)], TWO_ITEMS)
    with Desk.open(tmp_path) as book:
        tokens = [book.team.invite(f"Marker {number}")[1] for number in (1, 2, 3)]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    handed = {}

    def type_mark(page):
        number = int(shown(page).split()[1])
        assert handed.setdefault(number, page) is page
        press(page, *KEYS_AND_POINTS[number % 3][0])

    def round_of(pages):
        """They press Enter together. It returns those who were given another answer."""
        for page in pages:
            type_mark(page)
        for page in pages:
            page.keyboard.press("Enter")
        for page in pages:
            page.locator("main[aria-busy=false]").wait_for()
        return [page for page in pages if page.locator("#mark").count()]

    def fail_to_save(page):
        type_mark(page)
        press(page, "c", "Typed in the dark.", "Control+Enter")
        expect(page.locator("#status")).to_contain_text("The server does not answer")

    with ExitStack() as stack:
        server = stack.enter_context(serving(tmp_path, port))
        pages = [stack.enter_context(browser.new_context()).new_page() for _ in tokens]
        for page, token in zip(pages, tokens, strict=True):
            page.goto(f"http://127.0.0.1:{port}/#token={token}")
            page.locator("main[aria-busy=false]").wait_for()
            press(page, "Enter")
        while len(handed) < ANSWERS // 6:
            round_of(pages)

        pages[0].route("**/api/**", lambda route: route.abort())
        fail_to_save(pages[0])
        while len(handed) < ANSWERS // 2:
            round_of(pages[1:])
        server.kill()
        server.wait()
        for page in pages[1:]:
            fail_to_save(page)

        server = stack.enter_context(serving(tmp_path, port))
        pages[0].unroute("**/api/**")
        for page in pages:
            expect(page.locator("#status")).to_contain_text("Saved:", timeout=20_000)
            press(page, "Escape", "Enter")
        while pages := round_of(pages):
            pass
        server.send_signal(signal.SIGINT)
        assert server.wait() == 0

    with (tmp_path / "grades.csv").open() as file:
        finals = [float(row["final"]) for row in csv.DictReader(file)]
    assert finals == [4 + KEYS_AND_POINTS[number % 3][1] for number in range(ANSWERS)]
    with Desk.open(tmp_path) as book:
        assert sum(i.mark.comment == "Typed in the dark." for i in book.queue("why")) == 3
        changes = book.history(10 * ANSWERS)
    assert (
        len({(edit.submission, each.marker) for each in changes for edit in each.marks}) == ANSWERS
    )
