"""Saying what a file is when it is not the notebook or script that its name promises."""

import re

_SIGNATURES = {
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"{\\rtf": "a rich-text document",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"Rar!": "a RAR archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"\x1f\x8b": "a gzip archive",
    b"\x00\x05\x16\x07": "macOS's record about a file",
    b"book\x00\x00\x00\x00mark": "a macOS alias",
    b"L\x00\x00\x00\x01\x14\x02": "a Windows shortcut",
    b"[InternetShortcut]": "a link to a web page",
    b"version https://git-lfs": "a Git LFS pointer",
}
_WEB_PAGE = re.compile(r"\s*<(?:!doctype|!--|html|head|body|meta|\?xml)", re.IGNORECASE)
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)


def true_format(data: bytes, text: str) -> str:
    """What the file is instead, such as "a PDF", or nothing if it may be what it claims."""
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            return kind
    if _WEB_PAGE.match(text):
        return "a web page"
    return "a binary file" if text.count("\0", 0, 1000) > 2 else ""


def merge_conflict(name: str, text: str) -> str:
    """A sentence on where an unresolved Git merge starts in the file, if it has one."""
    marker = _CONFLICT.search(text)
    if marker is None or "\n>>>>>>> " not in text:
        return ""
    line = text.count("\n", 0, marker.start()) + 1
    return f"{name} holds Git's merge-conflict markers, from line {line}."
