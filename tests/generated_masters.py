"""Seeded synthetic masters and submissions that use every way in which Otter reaches a score."""

import json
import random
from copy import deepcopy

import ottermark
from masters import code, config, edited, question, write_course
from stock_otter import otter_assign, otter_results, our_results, outcome

_SETUP = "import random\nimport numpy as np\nimport helper\nrng_seed = 1\nshared = []"
_FILES = {"helper.py": "OFFSET = 4\n", "data/numbers.txt": "3 5 8\n"}
# Expressions for an answer, which is a whole number, by what the master seeds.
_ANSWERS = ["17", "helper.OFFSET * 3", "len(open('data/numbers.txt').read())", "len(shared)"]
_DRAWS = {
    "nothing": [],
    "generators": ["int(np.random.randint(99))", "random.randrange(99)"],
    "variable": ["int(np.random.default_rng(rng_seed).integers(99))"],
}


def compare(seed, folder, students=2):
    """Yield a label, Otter's outcome and ours, for stock Otter's bundle and for our own."""
    rng = random.Random(seed)
    seeded, doctests = list(_DRAWS)[seed % 3], seed % 2 == 0
    master, answers, once = _write_master(rng, folder, seeded, doctests)
    bundle, handout = otter_assign(master, folder / "stock")
    (built,) = ottermark.build(master, folder / "dist")
    # Our own bundle knows where a deleted check belonged, so there the scores are meant to differ.
    deletes = {f"student-{n}": n % 2 == 1 for n in range(students)}
    submissions = {
        key: edited(
            handout,
            folder / key / master.name,
            edit=lambda cells, key=key: _work(rng, cells, answers, once, deletes[key]),
        )
        for key in deletes
    }
    on_stock = our_results(bundle, submissions, folder / "on-stock")
    on_ours = our_results(built.bundle, submissions, folder / "on-ours")
    for key, submission in submissions.items():
        expected = outcome(otter_results(bundle, submission))
        yield f"{key}, stock bundle", expected, outcome(on_stock[key])
        if not deletes[key]:
            yield f"{key}, our bundle", expected, outcome(on_ours[key])


def _write_master(rng, folder, seeded, doctests):
    choices = {
        "points_possible": rng.choice([7, 12.5, 100]),
        "score_threshold": rng.choice([0.2, 0.35, 0.5, 1]),
        **dict.fromkeys(("show_hidden", "show_all_public", "show_stdout"), True),
        "force_public_test_summary": False,
    }
    generate = {key: value for key, value in choices.items() if rng.random() < 0.35}
    # A build's default for this key differs from Otter's on purpose.
    generate.setdefault("show_hidden", False)
    settings = {
        "generate": generate | ({"seed": rng.randrange(99)} if seeded == "generators" else {}),
        "tests": {"ok_format": doctests, "files": rng.random() < 0.5},
        "files": ["helper.py", "data"],
        "export_cell": rng.random() < 0.5,
        # The tests are coin tosses on the answers, so that any change of state shows in a score.
        "run_tests": False,
    }
    if seeded == "variable":
        settings["seed"] = {"variable": "rng_seed", "autograder_value": 42, "student_value": 7}
    hidden_share = rng.choice([0, 0.4, 0.4, 0.7])
    cells, answers, once = [config(**settings), _SETUP], {}, set()
    for number in rng.sample(range(1, 30), 16):
        name = f"q{number}"
        answers[name] = rng.choice(_ANSWERS + 2 * _DRAWS[seeded])
        keys, prices = _points(rng, rng.randint(1, 4))
        tests = [
            _test(rng, name, n, price, seeded, doctests, hidden=rng.random() < hidden_share)
            for n, price in enumerate(prices)
        ]
        # Hidden tests run once here and at every check in Otter, which shows if they change data.
        if any("hidden: true" in each.source and "append" in each.source for each in tests):
            once.add(name)
        keys |= {"all_or_nothing": rng.random() < 0.2, "check_cell": rng.random() < 0.8}
        cells += question(name, f"{name} = {answers[name]} # SOLUTION", *tests, **keys)
    return write_course(folder, *cells, files=_FILES), answers, once


def _points(rng, count):
    """A question's keys, and each of its tests' own points."""
    unpriced = [None] * count
    priced = [rng.choice([0, 0.5, 1, 2]) for _ in range(count)]
    some = [rng.choice([None, price]) for price in priced]
    return rng.choice(
        [
            ({}, unpriced),
            ({}, priced),
            ({}, some),
            ({"points": rng.choice([0, 1, 2.5, 10])}, unpriced),
            ({"points": 9}, some),
            ({"points": priced}, unpriced),
            ({"points": {"each": 1.5}}, unpriced),
        ]
    )


def _test(rng, name, number, price, seeded, doctests, hidden):
    conditions = [f"{name} % {rng.randint(2, 4)} != 1", f"{name} < {rng.randint(5, 99)}"]
    conditions += [f"shared.append({name}) or len(shared) % 3 > 0"]
    if seeded == "generators":
        conditions += [f"({name} + int(np.random.randint(9))) % 2 == 0"]
    if seeded == "variable":
        conditions += [f"{name} < rng_seed"]
    condition = rng.choice(conditions)
    keys = {"hidden": hidden} | ({} if price is None else {"points": price})
    lines = [f"{key}: {json.dumps(value)}" for key, value in keys.items()]
    header = "\n".join(['""" # BEGIN TEST CONFIG', *lines, '""" # END TEST CONFIG'])
    if doctests:
        return code(f"{header}\n{condition}", "True")
    return code(f"{header}\ndef test_{number}({name}, shared, np, rng_seed): assert {condition}")


def _work(rng, handout, answers, once, deletes_checks):
    cells = []
    for cell in handout:
        name = cell["source"].removesuffix(" = ...")
        if name in answers:
            cells += _answer(rng, cell, name, answers[name])
        elif not cell["source"].startswith("grader.check("):
            cells.append(cell)
        elif not (deletes_checks and rng.random() < 0.4):
            name = cell["source"].split('"')[1]
            later = [code(f"{name} = {rng.randrange(99)}"), code(cell["source"])]
            cells += [cell, *later[: rng.choice([0, 0, 1, 1 if name in once else 2])]]
    return cells + rng.choice([[], [code("")], [code("np.random.rand(3);")]])


def _answer(rng, cell, name, answer):
    right, wrong = f"{name} = {answer}", f"{name} = {answer} + {rng.randint(1, 50)}"
    cell = deepcopy(cell)
    cell["source"] = rng.choice(
        [
            *[right] * 6,
            *[wrong] * 2,
            cell["source"],
            f"{name} = 'text'",
            f"{name} = = 3",
            f"1 / 0\n{right}",
            f"{right}\nsys.exit()\n{wrong}",
            f"np.random.rand()\nrandom.random()\n{right}",
            f"rng_seed = 3\n{right}",
            # This cell is not seeded, and only in Otter has a passed check drawn from `random`.
            f"%%capture\n{wrong}".replace("random.randrange", "np.random.randint"),
            f"%time {right}",
            f"shared.append(0)\n{right}",
        ]
    )
    passed_over = code(wrong)
    passed_over.metadata = rng.choice(
        [{"tags": ["otter_ignore"]}, {"tags": ["skip-execution"]}, {"otter": {"ignore": True}}]
    )
    return rng.choice([[cell], [cell], [cell, passed_over]])
