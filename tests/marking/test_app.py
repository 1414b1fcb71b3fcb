import re

import pytest
from msgspec.structs import replace

from graded_classes import MANIFEST, UNREADABLE, record, result, student
from marking_page import grade
from ottermark.marking.anonymity import handle_of

FIRST = handle_of(1)


def put(client, place, points, comment="", revision=1, **more):
    form = {"points": points, "comment": comment, "revision": revision, **more}
    return client.put(f"/api{place}", json=form)


def walk(client, question):
    """The submissions in the order that Enter leads through them."""
    places = [client.get(f"/api/written/{question}/next").json["place"]]
    while (place := client.get(f"/api{places[-1]}/next").json["place"]) != places[0]:
        places.append(place)
    return [place.rpartition("/")[2] for place in places]


@pytest.mark.parametrize("token", ["", "null", "é"])
def test_no_view_answers_without_the_token(tmp_path, client, token):
    record(tmp_path, [result()])
    client.environ_base["HTTP_X_TOKEN"] = token
    rules = [rule for rule in client.application.url_map.iter_rules() if "." in rule.endpoint]
    assert len(rules) > 8
    for rule in rules:
        path = rule.rule.replace("<question>", "why").replace("<handle>", FIRST)
        path = re.sub("<.*?>", "1", path)
        method = "PUT" if "PUT" in rule.methods else "GET"
        assert client.open(path, method=method).status_code == 403


def test_another_host_name_is_refused_even_with_the_token(tmp_path, client):
    record(tmp_path, [result()])
    assert client.get("/api/", headers={"Host": "localhost:9000"}).status_code == 200
    assert client.get("/api/", headers={"Host": "rebound.invalid"}).status_code == 400


def test_the_token_is_in_no_page_or_cookie(tmp_path, client, access):
    record(tmp_path, [result()])
    for path in ("/", "/api/", f"/api/written/why/{FIRST}", "/nowhere"):
        with client.get(path) as response:
            assert access.token not in response.text + str(response.headers)
            assert "script-src 'self';" in response.headers["Content-Security-Policy"]
            assert response.headers["Cache-Control"] == "no-store"


def test_a_ticket_is_good_once(client, access):
    ticket = access.issue_ticket()
    assert client.post("/token", data="guess").status_code == 403
    assert client.post("/token", data=ticket).json == {"token": access.token}
    assert client.post("/token", data=ticket).status_code == 403


def test_names_stay_out_of_every_view_until_asked_for(tmp_path, client):
    owner = replace(student(17), name="Seventeenth Learner")
    cause = "learner_hw1.ipynb, sent by Seventeenth as student-017, is empty."
    record(tmp_path, {(owner,): replace(UNREADABLE, cause=cause)})
    for path in ("/api/", "/api/written/why/", "/api/written/why/next", f"/api/scores/{FIRST}/"):
        response = client.get(path)
        assert response.status_code == 200
        assert not re.search("seventeenth|learner|017", response.text, re.IGNORECASE)
    shown = client.get(f"/api/scores/{FIRST}/", headers={"X-Names": "shown"}).text
    assert "Seventeenth Learner (student-017)" in shown
    assert cause in shown


def test_each_question_has_its_own_order_and_skips_blanks(tmp_path, client):
    (why,) = MANIFEST.written
    manifest = replace(MANIFEST, written=(why, replace(why, name="how")))
    record(tmp_path, [*[result()] * 12, result(answer="")], manifest)
    by_name = [handle_of(number) for number in range(1, 13)]
    first = walk(client, "why")
    assert sorted(first) == sorted(by_name)
    assert first != by_name
    assert first != [handle for handle in walk(client, "how") if handle in by_name]


def test_emptying_the_points_takes_the_mark_away_and_is_no_zero(tmp_path, client):
    record(tmp_path, [result()])
    revision = put(client, f"/written/why/{FIRST}", "2").json["revision"]
    assert grade(tmp_path).final == 6
    put(client, f"/written/why/{FIRST}", " ", revision=revision)
    assert grade(tmp_path).final is None


def test_a_mark_for_an_answer_that_was_replaced_meanwhile_is_refused(tmp_path, client):
    record(tmp_path, [result("First try.")])
    record(tmp_path, [result("Second try.")])
    assert put(client, f"/written/why/{FIRST}", "2", revision=1).status_code == 409
    assert grade(tmp_path).written[0].mark is None


def test_an_override_needs_a_reason_which_goes_when_it_does(tmp_path, client):
    record(tmp_path, [result()])
    place = f"/scores/{FIRST}/mean"
    assert "needs a reason" in put(client, place, "1").json["error"]
    assert put(client, place, "0,5", "Copied.").json["parts"] == {"score": "0.5", "total": "2.5"}
    put(client, place, "", "Copied.", revision=2)
    assert (grade(tmp_path).total, grade(tmp_path).questions[0].comment) == (4, "")
    put(client, place, "", "Neat.", revision=3)
    assert (grade(tmp_path).total, grade(tmp_path).questions[0].comment) == (4, "Neat.")


@pytest.mark.parametrize("text", ["001, letudiant", "l'etudiant", "L’ÉTUDIANT", "lʼetudiant"])
def test_a_student_is_found_whatever_the_accents_case_and_apostrophes(tmp_path, client, text):
    named = replace(student(1), name="L’Étudiant 001")
    record(tmp_path, {(named,): result(), (student(2),): result()})
    html = client.get("/api/find", query_string={"text": text}).json["html"]
    assert re.findall(r"<bdi>(.*)</bdi>", html) == ["L’Étudiant 001"]


@pytest.mark.parametrize(
    "path", [f"/written/what/{FIRST}", "/written/why/zz", "/scores/ffffff/", f"/scores/{FIRST}/x"]
)
def test_an_old_address_gets_a_sentence(tmp_path, client, path):
    record(tmp_path, [result()])
    response = client.get(f"/api{path}")
    assert response.status_code in (404, 422)
    assert re.search("has no|is no such", response.json["error"])


def test_an_empty_class_has_a_page(tmp_path, client):
    record(tmp_path, [])
    assert client.get("/api/written/why/next").json["place"] == "/"


@pytest.mark.parametrize("absent", ["questions", "written"])
def test_an_assignment_with_only_one_kind_of_question_can_be_settled(tmp_path, client, absent):
    record(tmp_path, [UNREADABLE], replace(MANIFEST, **{absent: ()}))
    assert "The file is empty." in client.get("/api/").json["html"]
    place = client.get(f"/api/scores/{FIRST}/").json["place"]
    for _ in range(2 if absent == "written" else 1):
        put(client, place.partition("?")[0], "2", "Sent again by email.")
        place = client.get(f"/api{place.partition('?')[0]}/next").json["place"]
    assert grade(tmp_path).final == grade(tmp_path).final_possible


def test_questions_go_by_their_titles(tmp_path, client):
    questions = tuple(replace(each, title=f"The <{each.name}>") for each in MANIFEST.questions)
    written = (replace(MANIFEST.written[0], title="Why `n` matters"),)
    record(tmp_path, [result()], replace(MANIFEST, questions=questions, written=written))
    for path in ("/api/", f"/api/scores/{FIRST}/mean"):
        page = client.get(path).json["html"]
        assert ">The &lt;spread&gt;</a>" in page
        assert ">Why <code>n</code> matters</a>" in page
