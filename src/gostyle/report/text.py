"""Formatting of names, paths and numbers, shared by all renderers."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable

# Controls, bidirectional and other format characters, surrogates, and line and paragraph separators.
_ESCAPED_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_SEPARATORS = "/" + os.sep
_JOINERS = "\u200c\u200d"  # format characters that Persian and emoji need


def escape_controls(text: str) -> str:
    """Replace each character that could control a terminal or reorder a line with an escape like `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1]
        if unicodedata.category(char) in _ESCAPED_CATEGORIES and char not in _JOINERS
        else char
        for char in text
    )


def format_count(count: int, noun: str) -> str:
    """Return `count` with the singular or plural of `noun`, as in "1 game" and "2,000 games"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shorten_sources(sources: Iterable[str], roots: Iterable[str] = ()) -> dict[str, str]:
    """Map each source to a name that reveals nothing of the directories above the user's own arguments.

    `roots` are the arguments that the sources were read from, as in `Games.source_roots`. A source in a
    directory or an archive becomes its path relative to that root, and any other its file name. Directories
    that all results share are removed too. Equal names are numbered.
    """
    known_roots = {root.rstrip(_SEPARATORS) for root in roots}
    relative = {source: _strip_root(source, known_roots) for source in sources}
    first, last = min(relative.values(), default=""), max(relative.values(), default="")
    ends = (end for end, char in enumerate(first, 1) if char in _SEPARATORS)
    prefix_length = max((end for end in ends if last.startswith(first[:end])), default=0)  # common to all
    use_counts: Counter[str] = Counter()
    short_names = {}
    for source, path in relative.items():
        use_counts[path] += 1
        short_names[source] = path[prefix_length:] + (
            f" ({use_counts[path]})" if use_counts[path] > 1 else ""
        )
    return short_names


def _find_name_start(path: str) -> int:
    return max(map(path.rfind, _SEPARATORS)) + 1


def _strip_root(source: str, roots: set[str]) -> str:
    """Return `source` relative to the longest of `roots` that contains it, or its last component."""
    directory = source = source.rstrip(_SEPARATORS)
    while start := _find_name_start(directory):
        directory = directory[: start - 1]
        if directory in roots:
            return source[start:]
    return source[_find_name_start(source) :]
