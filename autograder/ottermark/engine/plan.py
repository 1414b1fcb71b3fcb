"""What the nursery is told when it starts. Workers inherit this, so it holds no secret."""

from typing import Literal

from msgspec import Struct

GOODBYE = b"."
# Some machines cannot load Python or its libraries without these. They are dropped once it has.
NEEDED_TO_LOAD = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")


class Plan(Struct, frozen=True, kw_only=True):
    preload: list[str]
    confinement: Literal["required", "best", "off"]
    network: bool
    private: list[str]
    scratch: str
    # Folders that the pool would have removed, had it not been killed.
    leftovers: list[str]


class Greeting(Struct, frozen=True):
    """The nursery's answer: the protections in force, or why it will not run."""

    ready: bool
    text: str
