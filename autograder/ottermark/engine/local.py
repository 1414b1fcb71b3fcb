"""Grades submissions by one bundle, on this machine's cores."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from ottermark.bundle import Bundle
from ottermark.engine.launch import Launch
from ottermark.engine.pool import Pool
from ottermark.libraries.installed import require_libraries
from ottermark.records.job import Job, Limits, Order
from ottermark.records.result import Result
from ottermark.records.settings import find_course


def private_paths(bundle: Bundle, others: Iterable[Path]) -> list[Path]:
    """These paths, the bundle, and the courses around them."""
    return with_their_courses([*others, bundle.path, bundle.root])


def with_their_courses(paths: list[Path]) -> list[Path]:
    return [*paths, *filter(None, map(find_course, paths))]


class Engine:
    """Use it in a ``with`` block. Student code cannot read the ``private`` paths."""

    def __init__(
        self,
        bundle: Bundle,
        *,
        jobs: int | None = None,
        cell_timeout: float | None = None,
        unconfined: bool = False,
        private: Iterable[Path] = (),
        launch: Launch | None = None,
    ) -> None:
        self._launch = launch
        self._bundle, self._jobs, self._unconfined = bundle, jobs, unconfined
        self._limits = Limits.of(bundle.manifest, cell_timeout)
        self._private = private_paths(bundle, private)

    def __enter__(self) -> Self:
        manifest = self._bundle.manifest
        require_libraries(manifest.requirements)
        self._pool = Pool(
            preload=manifest.preload,
            size=self._jobs,
            confinement="off" if self._unconfined else "required",
            network=manifest.settings.network,
            private=self._private,
            leftovers=[self._bundle.root],
            launch=self._launch,
        )
        try:
            self.protections = self._pool.protections
        except BaseException:
            self._pool.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.__exit__()

    def run(self, jobs: Iterable[Job]) -> Iterator[tuple[str, Result]]:
        """Yield each job's key and result as it finishes."""
        root = str(self._bundle.root)
        orders = (Order(job=job, bundle=root, limits=self._limits) for job in jobs)
        for order, report in self._pool.run(orders):
            yield order.job.key, report.result
