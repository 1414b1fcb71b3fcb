"""Precision and recall on planted copies, beside copydetect's.

    python -m benchmarks.similarity.accuracy FOLDER

FOLDER is the unzipped data of refactory. copydetect gets the handout as boilerplate, and whichever
k, measure and threshold do best on the very classes that are measured.
"""

import csv
import io
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, groupby
from pathlib import Path

import click

from benchmarks.similarity import classes
from benchmarks.timing import run, tool

_AUTHORS = 50
_COPIES = 7
_KS = (10, 15, 25, 40, 60, 90)

# A pair's score, and the kind of copy that it is, which is empty for an honest pair.
Scored = list[tuple[float, str]]


def graded_pairs(data: Path, programs: dict[str, list[str]], folder: Path) -> list[dict[str, str]]:
    """The rows of similarity.csv, from the real commands."""
    bundle, sent, graded = folder / "autograder.zip", folder / "class", folder / "graded"
    if not (graded / "grades.csv").exists():
        classes.write_class(data, programs, sent)
        classes.write_bundle(data, bundle)
        run(tool("ottermark", "grade", bundle, sent, "-o", graded, "--cell-timeout", 0.2))
    run(tool("ottermark", "similar", graded))
    with (graded / "similarity.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _by_copydetect(data: Path, planted: classes.Planted) -> Iterator[tuple[str, float, str]]:
    from copydetect import CodeFingerprint, compare_files

    def fingerprint(answers: list[str], k: int, boilerplate: list[int]) -> CodeFingerprint:
        given = map(classes.given_code, classes.questions(data))
        text = "\n".join(f"{code}\n{answer}" for code, answer in zip(given, answers, strict=True))
        # A window of 1 keeps every fingerprint, which is its default and its most exact.
        return CodeFingerprint("work.py", k, 1, boilerplate, fp=io.StringIO(text))

    blank = ["\n    ...\n".join(classes.signatures(each)) for each in classes.questions(data)]
    for k in _KS:
        boilerplate = list(fingerprint(blank, k, []).hashes)
        prints = {name: fingerprint(own, k, boilerplate) for name, own in planted.programs.items()}
        for a, b in combinations(prints, 2):
            overlap, shares, _ = compare_files(prints[a], prints[b])
            kind = planted.copies.get(frozenset((a, b)), "")
            yield f"k={k}, larger share", max(shares), kind
            yield f"k={k}, smaller share", min(shares), kind
            yield f"k={k}, overlap", overlap, kind


def _found_at(scored: Scored, precision: float) -> Counter[str]:
    """What the threshold finds that finds most at this precision or better."""
    found: Counter[str] = Counter()
    best: Counter[str] = Counter()
    for _, tied in groupby(sorted(scored, reverse=True), key=lambda pair: pair[0]):
        found.update(kind for _, kind in tied)
        if _right(found) >= precision * found.total() - 1e-9 and _right(found) > _right(best):
            best = found.copy()
    return best


def _right(found: Counter[str]) -> int:
    return found.total() - found[""]


def _report(who: str, found: Counter[str], planted: Counter[str]) -> None:
    right, total, kinds = _right(found), planted.total(), [*classes.KINDS, classes.RING]
    print(
        f"{who}: precision {right / max(found.total(), 1):.3f} ({found['']} false), "
        f"recall {right / total:.3f} ({total - right} of {total} missed)"
    )
    print("   ", "; ".join(f"{kind} {found[kind]}/{planted[kind]}" for kind in kinds))


def _measure(data: Path, half: str, work: Path) -> bool:
    ours: Scored = []
    theirs: dict[str, Scored] = {}
    planted: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    for seed in classes.SEEDS[half]:
        made = classes.planted_class(data, half, seed, _AUTHORS, _COPIES)
        planted.update(made.copies.values())
        for row in graded_pairs(data, made.programs, work / f"{half}-{seed}"):
            kind = made.copies.get(frozenset((row["student_a"], row["student_b"])), "")
            ours.append((float(row["score"]) / float(row["bar"]), kind))
            flagged[kind] += row["unusual"] == "yes"
        for setting, score, kind in _by_copydetect(data, made):
            theirs.setdefault(setting, []).append((score, kind))
    _report("Ottermark, called unusual", flagged, planted)
    default = Counter(kind for score, kind in theirs["k=25, larger share"] if score > 0.33)
    _report("copydetect, its defaults", default, planted)
    rivals = []
    for precision in (_right(flagged) / max(flagged.total(), 1), 0.95, 0.9):
        setting = max(theirs, key=lambda name: _right(_found_at(theirs[name], precision)))
        rivals.append(_found_at(theirs[setting], precision))
        print(f"At a precision of {precision:.3f} or better:")
        _report("  Ottermark's ranking", _found_at(ours, precision), planted)
        _report(f"  copydetect, {setting}", rivals[-1], planted)
    return 2 * (planted.total() - _right(flagged)) <= planted.total() - _right(rivals[0])


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--half", type=click.Choice(list(classes.SEEDS)), default="held-out")
@click.option("--keep", type=click.Path(path_type=Path), help="Where to keep the graded classes.")
def main(data: Path, half: str, keep: Path | None) -> None:
    """Exit with 1 unless the pairs called unusual miss at most half as many as copydetect."""
    with tempfile.TemporaryDirectory() as work:
        raise SystemExit(not _measure(data, half, keep or Path(work)))


if __name__ == "__main__":
    main()
