"""Finding the students and their files in whatever ``grade`` is given."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ottermark.archives import BadArchive, open_zip
from ottermark.gradebook import FILE_NAME
from ottermark.intake import SentFile, files_at
from ottermark.intake.files import files_in, subfolders, without_clutter
from ottermark.lms.entries import Download, Entry
from ottermark.lms.keys import with_safe_keys
from ottermark.lms.known import KNOWN
from ottermark.lms.plain import is_class, lone_entry, read_plain, stem
from ottermark.records.manifest import Manifest

__all__ = ["Download", "Entry", "open_download"]

_ZIP_ENTRIES = 500_000
_WRAPPERS = 20
_OUTPUT_SIGNS = (FILE_NAME, ".grading.lock")


@contextmanager
def open_download(path: Path, manifest: Manifest) -> Iterator[Download]:
    """The submissions in a file, a plain folder or an LMS's download, zipped or not.

    Their files are listed now and read on demand, which works until the context ends.
    """
    with ExitStack() as stack:
        if path.is_dir():
            download = _from_folder(path, manifest)
        else:
            download = _from_file(path, manifest, stack)
        entries = sorted(with_safe_keys(download.entries), key=lambda e: e.students[0].key)
        yield Download(entries, sorted(download.unplaced))


def _from_folder(path: Path, manifest: Manifest) -> Download:
    files = files_at(path)
    outputs = _output_folders(files)
    files = without_clutter(file for file in files if not file.name.startswith(outputs))
    above_outputs = {folder.partition("/")[0] for folder in outputs}
    folders = [name for name in subfolders(path) if name not in above_outputs]
    return _from_lms(files) or read_plain(files, manifest, folders)


def _output_folders(files: Sequence[SentFile]) -> tuple[str, ...]:
    """Results may lie among the submissions. A folder with work in it is a student's."""
    signed = {f.name.removesuffix(f.base_name) for f in files if f.base_name in _OUTPUT_SIGNS}
    notebooks = [f.name for f in files if f.suffix == ".ipynb" and f.base_name != "feedback.ipynb"]
    return tuple(
        folder
        for folder in signed
        if folder and not any(name.startswith(folder) for name in notebooks)
    )


def _from_file(path: Path, manifest: Manifest, stack: ExitStack) -> Download:
    [file] = files_at(path)
    if from_lms := _from_lms([file]):
        return from_lms
    alone = Download([lone_entry(stem(file.name), [file])], [])
    if file.suffix != ".zip" or file.hazard:
        return alone
    try:
        members = files_in(stack.enter_context(open_zip(path, path.name, _ZIP_ENTRIES)))
    except BadArchive:
        # Intake gives the cause, in this file's row.
        return alone
    if any(member.name == "__zip_filename__" for member in members):
        return alone
    members = without_clutter(members)
    if download := _from_lms(members):
        return download
    *_, innermost = _unwrapped(members)
    download = read_plain(innermost, manifest)
    return download if is_class(download, manifest) else alone


def _from_lms(files: Sequence[SentFile]) -> Download | None:
    for level in _unwrapped(files):
        # A student may upload a file that still has the name that another LMS gave it.
        if readings := [download for lms in KNOWN if (download := lms.read(level))]:
            return min(readings, key=lambda download: len(download.unplaced))
    return None


def _unwrapped(files: Sequence[SentFile]) -> Iterator[Sequence[SentFile]]:
    """The files, and then the files from within each folder that holds them all."""
    yield files
    for _ in range(_WRAPPERS):
        if not files:
            return
        folder = files[0].name.partition("/")[0] + "/"
        if not all(file.name.startswith(folder) for file in files):
            return
        files = [file.renamed(file.name.removeprefix(folder)) for file in files]
        yield files
