"""Two synthetic lending libraries that students never see, and the reference queries."""

_TABLES = """
CREATE TABLE book (id INTEGER PRIMARY KEY, title TEXT, year INTEGER);
CREATE TABLE loan (book INTEGER REFERENCES book, days INTEGER);
"""
# Between them they have a book that was never lent, a tie, one title twice, and the year 2000.
DATABASES = [
    _TABLES
    + """
    INSERT INTO book VALUES (1, 'Tides', 1999), (2, 'Moss', 2000), (3, 'Salt', 2011);
    INSERT INTO loan VALUES (1, 4), (3, 9), (3, 9), (3, NULL);
    """,
    _TABLES
    + """
    INSERT INTO book VALUES (1, 'Rain', 2001), (2, 'Rain', 2020), (3, 'Clay', 2004);
    INSERT INTO loan VALUES (1, 7), (2, 3), (3, 1), (3, 20);
    """,
]
LOANS = """
SELECT title, COUNT(loan.book) AS loans FROM book LEFT JOIN loan ON loan.book = book.id
WHERE year >= 2000 GROUP BY book.id ORDER BY loans DESC
"""
LOANS_OF_LENT_BOOKS = LOANS.replace("LEFT JOIN", "JOIN")

MARKS = {
    "See QA76 and PR6.": ["QA76", "PR6"],
    "No mark: qa76, Q76, QAB76, QA.": [],
    "ZZ1234 is too long, and ZZ123 is not.": ["ZZ123"],
    "": [],
}
