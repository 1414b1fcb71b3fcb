"""What the nursery is told when it starts. Workers inherit this, so it holds no secret."""

from msgspec import Struct

from ottermark.records.job import ConfinementMode

GOODBYE = b"."
SCRATCH_PREFIX = "ottermark-"


class Roles(Struct, frozen=True):
    """The function that carries out an order in a judge, and the class that serves in a worker."""

    judge: str = "ottermark.judge.runs:grade"
    worker: str = "ottermark.worker.child:Child"


class Plan(Struct, frozen=True, kw_only=True):
    preload: list[str]
    roles: Roles
    confinement: ConfinementMode
    network: bool
    # The machine is made afresh for one submission, as on Gradescope.
    alone: bool
    private: list[str]
    # Folders that the pool would have removed, had it not been killed.
    leftovers: list[str]


class Greeting(Struct, frozen=True):
    """The nursery's answer: the protections in force, or why it will not run."""

    ready: bool
    text: str
