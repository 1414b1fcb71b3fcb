"""Opens a bundle: ours, or one made by stock ``otter assign``."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ottermark import archives
from ottermark.errors import OttermarkError
from ottermark.records.late import LatePolicy
from ottermark.records.manifest import FORMAT, Manifest

MANIFEST = "ottermark.json"
FILES = "files"
SOLUTION = "solution.msgpack"
MAX_FILES = 50_000
MAX_BYTES = 4000 * archives.MB


class _Versioned(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Bundle:
    """``path`` is what the user gave, and ``root`` the folder in which it is unpacked."""

    path: Path
    root: Path
    manifest: Manifest

    @cached_property
    def digest(self) -> str:
        """Changes when anything that can change a raw score does."""
        settings = replace(self.manifest.settings, late=LatePolicy())
        digest = hashlib.sha256(msgspec.json.encode(replace(self.manifest, settings=settings)))
        for path in sorted(
            [*(self.root / "solutions").rglob("*"), *(self.root / FILES).rglob("*")]
        ):
            if path.is_file():
                with path.open("rb") as file:
                    digest.update(path.relative_to(self.root).as_posix().encode())
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()


@contextmanager
def open_bundle(path: Path) -> Iterator[Bundle]:
    """Unpack an autograder zip into a private folder, for the length of a ``with`` block."""
    _require_zip(path)
    with tempfile.TemporaryDirectory(
        prefix="ottermark-bundle-", ignore_cleanup_errors=True
    ) as name:
        root = Path(name).resolve()
        archives.extract(path, root, max_files=MAX_FILES, max_bytes=MAX_BYTES)
        if not (root / MANIFEST).is_file():
            if not (root / "run_autograder").is_file():
                raise OttermarkError(
                    f"{path} is not an autograder bundle; the bundle comes first, as in "
                    "'ottermark grade dist/NAME/autograder.zip SUBMISSIONS'."
                )
            from ottermark.bundle.stock import describe

            write_manifest(root, describe(path, root))
        manifest = read_manifest(root)
        if problem := manifest.unattainable:
            raise OttermarkError(f"{path} must be made again from its master: {problem}")
        yield Bundle(path, root, manifest)


def read_manifest(root: Path) -> Manifest:
    text = (root / MANIFEST).read_bytes()
    try:
        if msgspec.json.decode(text, type=_Versioned).format > FORMAT:
            raise OttermarkError("This bundle was built by a newer Ottermark: upgrade to grade it.")
        return msgspec.json.decode(text, type=Manifest)
    except msgspec.DecodeError as error:
        raise OttermarkError(
            f"The bundle's {MANIFEST} is damaged ({error}): build it again."
        ) from error


def write_manifest(root: Path, manifest: Manifest) -> None:
    (root / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest), indent=1))


def _require_zip(path: Path) -> None:
    if not path.exists():
        raise OttermarkError(f"There is no bundle {path}; 'ottermark build' makes one.")
    if path.suffix == ".ipynb":
        raise OttermarkError(
            f"{path} is a notebook, but the bundle comes first: 'ottermark build' makes it from "
            "the master, as dist/NAME/autograder.zip."
        )
    if path.is_dir():
        inside = path / "autograder.zip"
        raise OttermarkError(
            f"{path} is a folder, but the bundle comes first and is a zip, such as "
            f"{inside if inside.is_file() else 'dist/NAME/autograder.zip'}."
        )
