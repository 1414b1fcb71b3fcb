"""Small rules for the text that every part writes. ``checks`` stands alone, and has its own."""


def counted(count: float, noun: str) -> str:
    """A number with its noun, as in "1 point" or "1,200 students"."""
    return f"1 {noun}" if count == 1 else f"{round(count, 2):,.12g} {noun}s"


def encodable(text: str) -> str:
    """The text with "?" in place of each lone surrogate, which UTF-8 cannot hold.

    File names that are not Unicode reach Python in that form, and students' code can make it too.
    """
    return text.encode(errors="replace").decode()


def printable(text: str, mark: str) -> str:
    """The text with ``mark`` in place of each character that could steer a terminal."""
    return "".join(character if character.isprintable() else mark for character in text)
