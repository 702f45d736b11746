"""Determines the text encoding of records, and converts them to UTF-8."""

import codecs
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

lazy import chardet

Outline = list[tuple[int, int]]
"""The start offset of each record, and the length of its prefix that needs decoding."""

CANDIDATE_ENCODINGS = ("utf-8", "gb18030", "cp932", "cp949", "big5hkscs", "cp1252", "cp1251")
_SAMPLE_BYTES = 8192  # upper bound on the non-ASCII values that chardet examines
_MAX_INVALID_FRACTION = 0.25  # of the non-ASCII characters of UTF-8 with truncated values
# Programs declare the standard character set, and write their system's superset of it.
_SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "big5hkscs",
    "iso8859-1": "cp1252",
}
_BOM_ENCODINGS = {  # UTF-32 is first, since its little-endian mark starts with that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_BOMS = tuple(_BOM_ENCODINGS)
# The SGF parser cannot find `CA`: in Shift-JIS, GBK and Big5, a value before it may end in the byte of `\`.
_CHARSET = re.compile(rb"C(?<![A-Za-z]C)[a-z]{0,8}A[a-z]{0,8}\s{0,8}\[\s{0,8}([\w.:-][\w .:-]{0,40})\]")
_ASCII_PROBE = b"(;B[aa]C[\\u0041+AEE-])"
# A `[` or `]` after a non-ASCII byte may be the second byte of a character, so it needs SGF syntax after it.
_SGF_DELIMITER = re.compile(rb"\][\s;()]*+[A-Za-z]*+\s*+\[|(?<![\x80-\xff])[\[\]]|\](?=\s*+\))")
_LINE_DELIMITER = re.compile(rb"[=,:\r\n]")


def get_bom_encoding(head: bytes) -> str | None:
    """Return the encoding that a byte-order mark declares for the whole file."""
    if not head.startswith(_BOMS):
        return None
    return next(encoding for mark, encoding in _BOM_ENCODINGS.items() if head.startswith(mark))


@lru_cache(maxsize=256)
def _lookup_codec(declared: bytes) -> str | None:
    """Return None for a name that is unknown, is ASCII, or names an encoding that does not extend ASCII."""
    name = declared.decode().strip().lower().removeprefix("x-").replace("windows-31j", "cp932")
    try:
        name = codecs.lookup(re.sub(r"^windows[-_ ]?", "cp", name)).name
        if name == "ascii" or _ASCII_PROBE.decode(name, "replace") != _ASCII_PROBE.decode():
            return None
    except LookupError, ValueError:
        return None
    return _SUPERSETS.get(name, name)


def may_need_decoding(data: bytes) -> bool:
    """Return whether `data` has non-ASCII bytes, or the escape sequences of ISO 2022."""
    return not data.isascii() or b"\x1b" in data


def _join_non_ascii(values: Iterable[bytes]) -> bytes:
    return b"".join(value + b"\n" for value in values if not value.isascii())


def detect_encoding(values: Iterable[bytes], candidates: Sequence[str] = CANDIDATE_ENCODINGS) -> str:
    """Return the encoding among `candidates` that chardet finds in the non-ASCII `values`, or the first."""
    if len(candidates) == 1 or not (sample := _join_non_ascii(values)):
        return candidates[0]
    result = chardet.detect(
        sample,
        max_bytes=_SAMPLE_BYTES,
        include_encodings=candidates,
        no_match_encoding=None,
        compat_names=False,
    )
    return result["encoding"] or candidates[0]


def _is_utf8(data: bytes, declared: str | None) -> bool:
    """A declaration of UTF-8 tolerates a few errors: servers truncate names in the middle of a character."""
    try:
        data.decode()
    except UnicodeDecodeError:
        if declared != "utf-8":
            return False
        text = data.decode(errors="replace")
        invalid_count = text.count("\ufffd") - data.count("\ufffd".encode())
        return invalid_count <= _MAX_INVALID_FRACTION * (len(text) - len(text.encode("ascii", "ignore")))
    return True


class _EncodingClass(NamedTuple):
    """The records of a file that are equal in these values have one encoding."""

    declared: str | None
    is_utf8: bool

    @property
    def candidates(self) -> tuple[str, ...]:
        """The possible encodings: only one if the bytes leave the declaration in no doubt."""
        if self.declared is None or (self.declared == "utf-8" and not self.is_utf8):
            return CANDIDATE_ENCODINGS
        return (self.declared, "utf-8") if self.is_utf8 and self.declared != "utf-8" else (self.declared,)


def decode_lines(data: bytes, declared: bytes) -> str:
    """Decode a record of a line-based format. `declared` is the name of its encoding, or b""."""
    encoding = _lookup_codec(declared)
    candidates = _EncodingClass(encoding, _is_utf8(data, encoding)).candidates
    return data.decode(detect_encoding(_LINE_DELIMITER.split(data), candidates), "replace")


class Decoder:
    """Converts the chunks of one SGF file. Earlier records help to detect the encoding of a short name."""

    def __init__(self) -> None:
        self._samples: dict[_EncodingClass, bytes] = {}
        self._encodings: dict[_EncodingClass, str] = {}

    def convert_to_utf8(self, data: bytes, outline: Outline) -> bytes:
        """Invalid bytes in a UTF-8 record stay, since the parser replaces them."""
        spans: list[tuple[int, int, _EncodingClass]] = []
        for i, (start, length) in enumerate(outline):
            if length:
                stop = outline[i + 1][0] if i + 1 < len(outline) else len(data)
                declared = _CHARSET.search(data, start, stop)
                encoding = _lookup_codec(declared[1]) if declared else None
                if not (is_utf8 := _is_utf8(data[start : start + length], encoding)) or encoding != "utf-8":
                    spans.append((start, start + length, encoding_class := _EncodingClass(encoding, is_utf8)))
                    self._extend_sample(encoding_class, data[start:stop])
        if not spans:
            return data
        parts, offset = [], 0
        for start, stop, encoding_class in spans:
            text = data[start:stop].decode(self._get_encoding(encoding_class), "replace")
            parts += [data[offset:start], text.encode(errors="replace")]
            offset = stop
        return b"".join([*parts, data[offset:]])

    def _extend_sample(self, encoding_class: _EncodingClass, record: bytes) -> None:
        sample = self._samples.setdefault(encoding_class, b"")
        if len(sample) < _SAMPLE_BYTES and len(encoding_class.candidates) > 1:
            values = _SGF_DELIMITER.split(record)[1:-1]  # without the text around the record
            self._samples[encoding_class] += _join_non_ascii(values)
            self._encodings.pop(encoding_class, None)

    def _get_encoding(self, encoding_class: _EncodingClass) -> str:
        if encoding_class not in self._encodings:
            sample = self._samples[encoding_class]
            self._encodings[encoding_class] = detect_encoding([sample], encoding_class.candidates)
        return self._encodings[encoding_class]
