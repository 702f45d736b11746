"""Converts the bytes of one file, in any record format and encoding, to chunks of UTF-8 SGF."""

import codecs
from collections.abc import Iterator
from itertools import chain

from gostyle._core.records.sgf import Reader
from gostyle.records.errors import UnreadableFileError
from gostyle.records.formats.detection import NOT_A_RECORD, detect_format
from gostyle.records.io.chunking import NoRecordStartError, split_into_chunks
from gostyle.records.io.encoding import Decoder, decode_lines, get_bom_encoding
from gostyle.records.io.streams import MB, Blocks, join_blocks
lazy from gostyle.records.formats.conversion import convert_to_sgf, find_declared_encoding

MAX_CONVERTED_BYTES = MB
"""Upper bound on the size of a file in a format other than SGF, which holds one game."""


def iter_sgf_chunks(blocks: Blocks, scanner: Reader) -> Iterator[tuple[bytes, bool]]:
    """Yield each chunk of complete records, and whether more of the file follows it."""
    head = next(blocks, b"")
    if not head:
        raise UnreadableFileError("the file is empty")
    if bom_encoding := get_bom_encoding(head):
        texts = codecs.iterdecode(chain((head,), blocks), bom_encoding, "replace")
        blocks = (text.encode() for text in texts)
        head = next(blocks, b"")
    blocks = chain((head,), blocks)
    if (format_name := detect_format(head)) != "SGF":
        data = join_blocks(blocks, MAX_CONVERTED_BYTES, f"the {format_name} record")
        text = (
            data.decode() if bom_encoding else decode_lines(data, find_declared_encoding(data, format_name))
        )
        yield convert_to_sgf(text, format_name), False
        return
    decoder = Decoder()
    try:
        for data, outline, has_more in split_into_chunks(blocks, scanner):
            yield data if bom_encoding else decoder.convert_to_utf8(data, outline), has_more
    except NoRecordStartError as error:
        raise UnreadableFileError(f"{NOT_A_RECORD}: {error}") from None
