"""From a master notebook to a handout, a worked solution and a bundle."""

from ottermark.building.run import Built, build

__all__ = ["Built", "build"]
