"""A cell's saved outputs: how it last ran, and what a marker sees of an answer."""

import base64
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal
from urllib.parse import unquote

from msgspec.structs import replace

from ottermark.intake import limits
from ottermark.intake.notebooks import as_text
from ottermark.loose_data import as_dict, as_list
from ottermark.records.submission import Cell

_SVG = "image/svg+xml"
# By file ending, which is also how notebook format 3 names an output's pictures.
_IMAGE_TYPES = {
    "png": "image/png",
    "jpeg": "image/jpeg",
    "jpg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "svg": _SVG,
}
_BASE64 = re.compile(r"[A-Za-z0-9+/]++={0,2}")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_PICTURE = re.compile(
    r"""!\[[^\[\]\n]{0,200}\]\(<?([^()<>"\n]++)[^()\n]{0,200}\)"""
    r"""|<img\s[^<>]{0,200}?src=["']([^"'<>]++)["'][^<>]{0,200}>"""
)
_INLINE = re.compile(r"data:(image/[a-z+]+);base64,(.*)", re.DOTALL)


def run_count(saved: dict[str, Any]) -> int | None:
    count = saved.get("execution_count", saved.get("prompt_number"))
    return int(count) if isinstance(count, int | float) and 0 < count < 1e9 else None


def last_run(saved: dict[str, Any]) -> Literal["clean", "failed"] | None:
    """How a cell last ran, where the notebook shows it. Colab may keep outputs without a count."""
    outputs = as_list(saved.get("outputs"))
    if any("ename" in as_dict(output) for output in outputs):
        return "failed"
    on_colab = as_dict(as_dict(saved.get("metadata")).get("executionInfo")).get("status") == "ok"
    return "clean" if run_count(saved) or outputs or on_colab else None


class AnswerContent:
    """Fills in the cells of one answer, until that answer's allowance is spent."""

    def __init__(
        self,
        files: Mapping[str, bytes],
        output: int = limits.OUTPUT_CHARACTERS,
        image_bytes: int = limits.ANSWER_IMAGE_BYTES,
    ) -> None:
        self._files = files
        self._prose = limits.ANSWER_CHARACTERS
        self._output = output
        self._images = limits.ANSWER_IMAGES
        self._image_bytes = image_bytes

    def fill(self, cell: Cell, saved: dict[str, Any]) -> Cell:
        source = cell.source
        texts: list[str] = []
        images: list[str] = []
        pasted: list[str] = []
        for output in map(as_dict, as_list(saved.get("outputs"))):
            bundle = as_dict(output.get("data")) or output
            if image := _image(bundle):
                images.append(image)
            else:
                texts.append(_text(output, bundle))
        if cell.kind == "markdown":
            attachments = as_dict(saved.get("attachments")).items()
            attached = {name: _image(as_dict(bundle)) for name, bundle in attachments}
            images += filter(None, attached.values())
            source = _PICTURE.sub(lambda match: self._lift(match, attached, images, pasted), source)
            source, self._prose = shorten(source, self._prose)
        text, self._output = shorten(_COLOUR.sub("", "".join(texts)).rstrip(), self._output)
        kept = tuple(self._affordable(images))
        if len(kept) < len(images):
            text += f"\n[{len(images) - len(kept)} more picture(s) are in the student's file.]"
        places = tuple(kept.index(image) if image in kept else -1 for image in pasted)
        return replace(cell, source=source, text=text.lstrip("\n"), images=kept, pasted=places)

    def _lift(
        self,
        match: re.Match[str],
        attached: Mapping[str, str],
        images: list[str],
        pasted: list[str],
    ) -> str:
        """Move a picture out of the Markdown, which cannot show it away from the notebook."""
        address = (match[1] or match[2]).strip()
        path = posixpath.normpath(unquote(address[:1000]))
        media_type = _IMAGE_TYPES.get(path.rpartition(".")[2].lower())
        if inline := _INLINE.match(address):
            images.append(_data_url(inline[1], inline[2]))
        elif media_type and path in self._files:
            content = self._files[path]
            fits = len(images) < self._images and len(content) < self._image_bytes
            images.append(_data_url(media_type, base64.b64encode(content).decode()) if fits else "")
        elif address.startswith("attachment:"):
            name = address.removeprefix("attachment:")
            pasted.append(attached.get(name) or attached.get(unquote(name), ""))
            return "*(picture)*"
        else:
            return match[0]
        pasted.append(images[-1])
        return "*(picture)*"

    def _affordable(self, images: list[str]) -> Iterator[str]:
        for image in images:
            if image and self._images and len(image) <= self._image_bytes:
                self._images -= 1
                self._image_bytes -= len(image)
                yield image


def _image(bundle: dict[str, Any]) -> str:
    for ending, media_type in _IMAGE_TYPES.items():
        if content := as_text(bundle.get(media_type) or bundle.get(ending)):
            if media_type == _SVG and "<" in content:
                content = base64.b64encode(content.encode()).decode()
            return _data_url(media_type, content)
    return ""


def _data_url(media_type: str, content: str) -> str:
    content = content.replace("\n", "")
    is_image = media_type in _IMAGE_TYPES.values() and _BASE64.fullmatch(content)
    return f"data:{media_type};base64,{content}" if is_image else ""


def _text(output: dict[str, Any], bundle: dict[str, Any]) -> str:
    if "ename" in output:
        return f"{as_text(output['ename'])}: {as_text(output.get('evalue'))}\n"
    if output.get("output_type") == "stream":
        return as_text(output.get("text"))
    forms = (
        as_text(bundle.get(key)) for key in ("text/markdown", "text/latex", "text/plain", "text")
    )
    return next((form + "\n" for form in forms if form), "")


def shorten(text: str, allowance: int) -> tuple[str, int]:
    if len(text) <= allowance:
        return text, allowance - len(text)
    return f"{text[:allowance]}\n\n[The rest is in the student's file.]", 0
