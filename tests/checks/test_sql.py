"""Queries, on databases that the student never has."""

import sqlite3

import pytest

from checks.answers import cases, verdict
from ottermark.checks.verbs.sql import databases

DATA = '''
TABLES = """
CREATE TABLE city (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE sale (city INTEGER, price REAL, units INTEGER, day TEXT);
INSERT INTO city VALUES (1, 'York'), (2, 'Bath'), (3, 'Ely'), (4, 'Hull');
INSERT INTO sale VALUES (1, 0.1, 1, '2020-01-02'), (1, 0.2, 2, '2021-01-02'),
    (2, 7.5, 1000, '2021-03-04'), (2, NULL, 1001, '2021-03-05'), (3, 9, 4, '2022-01-01');
"""
DBS = [TABLES, TABLES + "INSERT INTO sale VALUES (3, 2.5, 8, '2022-02-02');"]
JOIN = " FROM city c JOIN sale s ON s.city = c.id "
COUNTS = "SELECT name, count(*) AS n" + JOIN + "GROUP BY name"
'''
QUERIES = {
    "COUNTS, on=DBS": (
        [
            "'select c.name as town, sum(1)' + JOIN + 'group by c.id order by 2 desc; -- done'",
            "'SELECT count(*) * 1.0, name' + JOIN + 'GROUP BY 2;;'",
            "'WITH t AS (' + COUNTS + ') SELECT * FROM t'",
        ],
        [
            "COUNTS.replace('JOIN', 'LEFT JOIN')",
            "COUNTS.replace('*', 'price')",
            "COUNTS.replace('AS n', ', id')",
            "COUNTS + ' UNION ALL ' + COUNTS",
            "\"VALUES ('York', 2), ('Bath', 2), ('Ely', 1)\"",
            "COUNTS + '; ' + COUNTS",
            "'SELEC name'",
            "pd.DataFrame({'name': ['York']})",
        ],
    ),
    "COUNTS + ' ORDER BY n DESC', on=DBS, ordered=True": (
        ["COUNTS + ' ORDER BY n DESC, name'", "COUNTS + ' ORDER BY -n, name DESC'"],
        ["COUNTS + ' ORDER BY n'", "COUNTS + ' ORDER BY name'"],
    ),
    "'SELECT id FROM city ORDER BY id', on=TABLES, ordered=True": (
        ["'SELECT id FROM city ORDER BY 1 ASC'"],
        ["'SELECT id FROM city -- ORDER BY id'"],
    ),
    "'SELECT price FROM sale ORDER BY price DESC LIMIT 1', on=TABLES": (
        ["'SELECT max(price) FROM sale'"],
        ["'SELECT 9'", "'WITH t(a) AS (VALUES (9)) SELECT a FROM t'"],
    ),
    "'SELECT avg(units) FROM sale WHERE city = 2', on=TABLES": (
        ["'SELECT sum(units) / 1.0 / count(*) FROM sale WHERE city = 2'"],
        ["'SELECT sum(units) / count(*) FROM sale WHERE city = 2'"],
    ),
    "'SELECT city, avg(price) / 7 FROM sale GROUP BY 1', on=DBS, abs=0.005": (
        ["'SELECT city, round(avg(price / 7), 2) FROM sale GROUP BY 1'"],
        ["'SELECT city, round(avg(price / 7), 1) FROM sale GROUP BY 1'"],
    ),
    "'SELECT min(units) AS low, max(units) AS high FROM sale', on=DBS": (
        ["'SELECT max(units) AS high, min(units) AS low FROM sale'"],
        ["'SELECT max(units) AS low, min(units) AS high FROM sale'"],
    ),
    "'SELECT DISTINCT substr(day, 1, 4) FROM sale', on=DBS": (
        ["'SELECT CAST(day AS INT) FROM sale GROUP BY 1'"],
        ["'SELECT substr(day, 1, 4) FROM sale'"],
    ),
    "COUNTS, on=DBS, columns=['name', 'n']": (
        ["COUNTS.replace('AS n', 'N')"],
        ["COUNTS.replace('AS n', 'total')", "'SELECT n, name FROM (' + COUNTS + ')'"],
    ),
    "'SELECT a FROM t WHERE b IS NULL', on={'t': pd.DataFrame({'a': [1, 2], 'b': [3, None]})}": (
        ["'SELECT a FROM t EXCEPT SELECT a FROM t WHERE b = b'"],
        ["'SELECT a FROM t WHERE b = NULL'"],
    ),
}
WAYS = {
    f"expect(q).selects_like({arguments})": tuple([f"q = {q}" for q in side] for side in sides)
    for arguments, sides in QUERIES.items()
}


@pytest.mark.parametrize(("check", "code", "is_right"), cases(WAYS))
def test_right_answers_pass_and_near_misses_fail(check, code, is_right):
    found = verdict(check, code, DATA)
    assert found.outcome in (["passed"] if is_right else ["wrong", "error"]), found


@pytest.mark.parametrize("query", ["...", "''", "'SELECT ... FROM sale'", "'-- Your query'"])
def test_the_template_is_blank(query):
    assert verdict(next(iter(WAYS)), f"q = {query}", DATA).outcome == "blank"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("DELETE FROM t", "only read"),
        ("PRAGMA query_only = OFF", "only read"),
        ("ATTACH '{folder}/other.db' AS other", "only read"),
        ("VACUUM INTO '{folder}/other.db'", "only read"),
        ("SELECT random() FROM t", "random()"),
        ("WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n", "too long"),
        (
            "WITH n(i) AS (SELECT 1 UNION SELECT i+1 FROM n) SELECT i FROM n CROSS JOIN t",
            "too many",
        ),
        ("WITH n(s) AS (SELECT 'x' UNION ALL SELECT s || s FROM n) SELECT s FROM n", "too big"),
    ],
)
def test_a_query_can_only_read_and_only_for_so_long(query, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(databases, "_LEAST_TICKS", 500)
    file = tmp_path / "shop.db"
    sqlite3.connect(file).executescript("CREATE TABLE t (a); INSERT INTO t VALUES (1)").close()
    before = file.read_bytes()
    check = f"expect(q).selects_like('SELECT a FROM t', on={str(file)!r})"
    assert cause in verdict(check, f"q = {query.format(folder=tmp_path)!r}").message
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], before)


def test_a_query_that_hoards_rows_is_stopped(monkeypatch):
    monkeypatch.setattr(databases, "_LEAST_BYTES", 20 << 20)
    numbers = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 200000) "
    query = numbers + "SELECT printf('%5000d', i) FROM n, city ORDER BY -i"
    found = verdict("expect(q).selects_like(COUNTS, on=DBS)", f"q = {query!r}", DATA)
    assert found.outcome == "error" and "too much memory" in found.message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("COUNTS + ' ORDER BY n DESC LIMIT 1', on=DBS", "rows that tie"),
        ("COUNTS, on=DBS, ordered=True", "ORDER BY"),
        ("COUNTS + ' HAVING n > 9', on=DBS", "no rows"),
        ("COUNTS, on='missing.db'", "cannot be opened"),
        ("'SELECT nothing FROM sale', on=DBS", "own query"),
    ],
)
def test_a_check_that_would_be_unfair_is_a_fault(arguments, cause):
    found = verdict(f"expect(q).selects_like({arguments})", "q = COUNTS", DATA)
    assert found.outcome == "fault" and cause in found.detail


def test_a_named_mistake_earns_its_share():
    wrong = "COUNTS.replace('JOIN', 'LEFT JOIN')"
    mistakes = f"{{'Only with sales.': expect.partly({wrong}, 0.5)}}"
    check = f"expect(q).selects_like(COUNTS, on=DBS, mistakes={mistakes})"
    assert verdict(check, "q = COUNTS", DATA, rehearsal=True).outcome == "passed"
    assert verdict(check, f"q = {wrong}", DATA).credit == 0.5
