"""Takes the pictures in docs/images, all of synthetic students. `make pictures` runs it."""

import io
import shutil
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image

import ottermark
from benchmarks.synthetic import write_class
from browsers import chromium
from jupyter_lab import command, jupyter_lab, open_notebook, type_over
from starter_course import MASTER, PROJECT
from walkthrough import follow

_FIRST_WRONG_ANSWERS = "h2:text-is('Wrong answers') ~ .card table"
# The walkthrough's class is too small to fill the report, so the README's comes from the course.
_ASSIGNMENT, _STUDENTS = "probability", 60


def save(name, page, first, last, across="body", margin=12):
    """Keep the page from the top of one element to the foot of another, in few colours."""
    top, foot, sides = (each.bounding_box() for each in (first, last, page.locator(across).last))
    y = max(0, top["y"] - margin)
    clip = sides | {"y": y, "height": foot["y"] + foot["height"] + margin - y}
    picture = Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True))).convert("RGB")
    path = PROJECT / "docs/images" / f"{name}.png"
    picture.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        path, optimize=True
    )
    print(f"{path.relative_to(PROJECT)}: {path.stat().st_size // 1000} kB")


def of_notebook(browser, name, notebook, last, work=lambda page: None):
    """Question 1 of a copy, since JupyterLab may save what it opens."""
    with tempfile.TemporaryDirectory() as scratch:
        (home := Path(scratch, "home")).mkdir()
        shutil.copy(notebook, home)
        with jupyter_lab(browser, home, Path(scratch, "jupyter")) as page:
            page.set_viewport_size({"width": 960, "height": 3000})
            command(page, "application:toggle-left-area")
            open_notebook(page, Path(notebook).name)
            work(page)
            cells = partial(page.locator, ".jp-Cell")
            first = cells(has_text="name: mean").or_(cells(has_text="Question 1")).first
            save(name, page, first, cells(has_text=last).first, ".jp-Notebook", margin=0)
            page.close()


def take_the_median(page):
    type_over(page, "mean_wait = ...", "mean_wait = sorted(waits)[4]\nmean_wait")
    page.locator(".jp-Cell", has_text="Question 2").first.click()
    command(page, "notebook:run-all-above")
    page.get_by_text("That is the median").wait_for()


def of_file(browser, name, path, last, width=1100):
    page = browser.new_page(viewport={"width": width, "height": 600})
    page.goto(Path(path).resolve().as_uri())
    save(name, page, page.locator("h1"), page.locator(last).first)
    page.close()


def take(browser, name, page):
    match name:
        case "master":
            of_notebook(browser, name, MASTER, "# END QUESTION")
        case "handout":
            handout = "dist/averages/student/averages.ipynb"
            of_notebook(browser, name, handout, "That is the median", take_the_median)
        case "first-report":
            of_file(browser, name, "graded/report.html", _FIRST_WRONG_ANSWERS)
        case "feedback":
            of_file(
                browser,
                name,
                "graded/students/student-003/feedback.html",
                "text=Cells are counted",
                820,
            )
        case "overview" | "marking":
            # These were taken while the marking page was open.
            if page:
                page.set_viewport_size({"width": 1200, "height": 500})
                save(name, page, page.locator("header").first, page.locator("main"))
        case _:
            raise SystemExit(f"The walkthrough has a picture, {name}, that nothing takes.")


def of_a_larger_class(browser, folder):
    master = PROJECT / "assignments" / _ASSIGNMENT / f"{_ASSIGNMENT}.ipynb"
    (built,) = ottermark.build(master, folder / "dist")
    write_class(master, built.handout, folder / "class", _STUDENTS)
    ottermark.grade(built.bundle, folder / "class", folder / "graded")
    of_file(browser, "report", folder / "graded/report.html", _FIRST_WRONG_ANSWERS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        follow(folder, browser, partial(take, browser))
        of_a_larger_class(browser, Path(folder))
