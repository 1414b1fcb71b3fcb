"""Audits masters, one after another, on one pool of workers."""

import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

from ottermark.auditing.across_variants import try_variants
from ottermark.auditing.attempts import Attempt, other_attempts, with_other_draws
from ottermark.auditing.equivalence import differences
from ottermark.auditing.exercises import Exercise, find_exercises
from ottermark.auditing.experiments import Experiments, Run
from ottermark.auditing.findings import Evidence, passes
from ottermark.auditing.leaks import find_leaks, given_numbers
from ottermark.auditing.probes import ROLES
from ottermark.auditing.report import AssignmentAudit, AuditReport
from ottermark.auditing.seeds import is_seeded_by_handout, own_seeds, reseeded
from ottermark.building.notebook_file import read_notebook
from ottermark.building.run import pool_for
from ottermark.bundle import FILES, write_manifest
from ottermark.course import Paths, find_masters
from ottermark.engine.pool import Pool
from ottermark.errors import OttermarkError, refuse_on_windows
from ottermark.records.job import Job, Limits, Order

if TYPE_CHECKING:
    from ottermark.building.draft import Draft

_MOST_SEEDS = 40
_FEWEST_SEEDS = 10
# A slow solution gets fewer seeds, so that they take about this long on one core.
_SECONDS_FOR_SEEDS = 6
_STEP_SECONDS = 600


def audit(
    masters: Paths = (), *, on_audited: Callable[[AssignmentAudit], None] = lambda audited: None
) -> AuditReport:
    """Audit each master; by default, every one under ``assignments/``. Nothing is written."""
    refuse_on_windows("An audit")
    started = time.monotonic()
    notebooks = {path: read_notebook(path) for path in find_masters(masters)}
    audits = []
    with (
        tempfile.TemporaryDirectory(prefix="ottermark-audit-") as work,
        pool_for(notebooks, ROLES) as pool,
    ):
        from ottermark.building.draft import draft  # Otter loads while the workers warm up.

        for path, notebook in notebooks.items():
            (root := Path(work, path.stem)).mkdir()
            try:
                audits.append(_audit(draft(path, root, notebook), pool, started))
            except OttermarkError as error:
                problem = indent(str(error), "  ")
                raise OttermarkError(f"{path} could not be audited:\n{problem}") from error
            on_audited(audits[-1])
            started = time.monotonic()
    return AuditReport(tuple(audits))


def _audit(draft: "Draft", pool: Pool, started: float) -> AssignmentAudit:
    manifest, solution = draft.manifest, draft.solution
    exercises = find_exercises(draft)
    limits = Limits.of(manifest, manifest.settings.cell_timeout or _STEP_SECONDS)
    experiments = Experiments(pool, _rehearsed(draft, pool, limits), limits)

    def under_seed(seed: int, wanted: list[Exercise]) -> Run:
        attempts = [Attempt(exercise, "solution", (), afterwards=True) for exercise in wanted]
        return Run(reseeded(solution, exercises, manifest, seed), attempts, seed)

    experiments.record_arguments(solution, (name for each in exercises for name in each.answers))
    own = {exercise: Attempt(exercise, "solution", exercise.cells) for exercise in exercises}
    clock = time.monotonic()
    seen, first_rerun = experiments.observe(
        [Run(solution, list(own.values())), under_seed(1, exercises)]
    )
    seconds_per_run = time.monotonic() - clock

    drawing = {e for e in exercises if seen[own[e]].drew_random_numbers or own_seeds(e, manifest)}
    varying = [
        exercise
        for exercise, rerun in zip(exercises, first_rerun.values(), strict=True)
        if differences(rerun.readings or {}, seen[own[exercise]].readings or {})
        or (exercise in drawing and not is_seeded_by_handout(exercise, manifest))
    ]
    seeds = _affordable_seeds(seconds_per_run) if varying else 1
    sound = [exercise for exercise in exercises if passes(seen[own[exercise]])]
    attempts = [attempt for exercise in sound for attempt in other_attempts(exercise)]
    redrawn = [exercise for exercise in sound if exercise in drawing and exercise not in varying]
    draws = _affordable_seeds(sum(seen[own[e]].seconds for e in redrawn)) if redrawn else 0
    attempts += [with_other_draws(e, seed) for e in redrawn for seed in range(1, draws + 1)]
    runs = [Run(solution, attempts[core :: pool.size]) for core in range(pool.size)]
    runs += [under_seed(seed, varying) for seed in range(2, seeds + 1)]
    results = experiments.observe(runs)
    tried = {attempt: each for result in results[: pool.size] for attempt, each in result.items()}
    seen |= {attempt: tried[attempt] for attempt in attempts}
    reruns = [pair for result in (first_rerun, *results[pool.size :]) for pair in result.items()]

    variants = try_variants(draft, sound, experiments)

    # With no hidden test, students are meant to see all that they are graded by.
    is_open = not any(case.hidden for each in manifest.questions for case in each.cases)
    handout = _handout_texts(draft, with_tests=not is_open)
    given = given_numbers(exercises)
    questions = []
    for exercise in exercises:
        again = [each for attempt, each in reruns if attempt.exercise is exercise]
        evidence = Evidence(exercise, seen, again, exercise in drawing)
        graded = exercise.question.possible > 0
        leaks = find_leaks(exercise, evidence.readings, handout, given) if graded else []
        questions.append(evidence.conclude(leaks + variants.findings.get(exercise, [])))
    return AssignmentAudit(
        name=manifest.name,
        questions=tuple(questions),
        has_only_public_tests=is_open,
        variants=variants.tried,
        share_copied=variants.copied,
        seeds=max(seeds, draws) + 1,
        seconds=time.monotonic() - started,
    )


def _rehearsed(draft: "Draft", pool: Pool, limits: Limits) -> Path:
    """A bundle that knows the forms of the solution's values, as a built one does."""
    from ottermark.building.draft import with_forms

    job = Job(key="solved", submission=draft.solution, rehearsal=True)
    ((_, solved),) = pool.run([Order(job=job, bundle=str(draft.root), limits=limits)])
    # A judge reads each folder's manifest only once, so the new one needs a new folder.
    root = Path(shutil.copytree(draft.root, f"{draft.root}.rehearsed"))
    write_manifest(root, with_forms(draft.manifest, solved))
    return root


def _affordable_seeds(seconds_each: float) -> int:
    return min(max(int(_SECONDS_FOR_SEEDS / seconds_each), _FEWEST_SEEDS), _MOST_SEEDS)


def _handout_texts(draft: "Draft", with_tests: bool) -> dict[str, str]:
    """All that students can read, by a phrase that says where it is."""
    texts = {
        f"Cell {number} of the handout": cell.source
        for number, cell in enumerate(draft.manifest.handout, 1)
    }
    for question in draft.manifest.questions:
        for case in question.cases:
            if with_tests and not case.hidden:
                parts = (case.source, case.success_message, case.failure_message)
                texts[f"The public test {case.name}"] = "\n".join(filter(None, parts))
    for name in draft.manifest.files:
        if name.endswith((".py", ".md")):
            texts[f"The file {name}"] = (draft.root / FILES / name).read_text(errors="replace")
    return texts
