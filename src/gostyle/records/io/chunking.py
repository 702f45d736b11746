"""Splits a stream of SGF into chunks of complete records."""

from bisect import bisect
from collections.abc import Iterator

from gostyle._core.records.sgf import LOOKAHEAD_BYTES, Reader
from gostyle.records.errors import UnreadableFileError
from gostyle.records.io.encoding import Outline, may_need_decoding
from gostyle.records.io.streams import MB, Blocks

CHUNK_BYTES = MB // 4  # stays in the CPU cache between the outline pass and the parsing pass
MAX_RECORD_BYTES = 32 * MB


class NoRecordStartError(UnreadableFileError):
    """No record starts within MAX_RECORD_BYTES."""


def split_into_chunks(blocks: Blocks, scanner: Reader) -> Iterator[tuple[bytes, Outline, bool]]:
    """Yield each chunk, the outline that `Decoder` needs, and whether more of the file follows."""
    buffered: list[bytes] = []
    size, min_size = 0, CHUNK_BYTES
    try:
        for block in blocks:
            buffered.append(block)
            size += len(block)
            if size < min_size:
                continue
            data = b"".join(buffered)
            # A record start within the parser's lookahead of the end may depend on the next block.
            outline = scanner.outline(data)
            del outline[bisect(outline, (size - LOOKAHEAD_BYTES,)) :]
            if len(outline) > 1:
                last_start, _ = outline.pop()
                yield data[:last_start], outline, True
                data = data[last_start:]
            elif size > MAX_RECORD_BYTES:
                limit = f"the limit of {MAX_RECORD_BYTES // MB} MB"
                buffered.clear()
                if not outline:
                    raise NoRecordStartError(f"none starts within {limit}")
                raise UnreadableFileError(
                    f"a record is larger than {limit}; the rest of the file is not read"
                )
            buffered, size = [data], len(data)
            min_size = min(max(CHUNK_BYTES, 2 * size), MAX_RECORD_BYTES + 1)
    except Exception:  # all but the last record before a read error are complete
        data = b"".join(buffered)
        if len(outline := scanner.outline(data)) > 1:
            yield data[: outline[-1][0]], outline[:-1], True
        raise
    data = b"".join(buffered)
    yield data, scanner.outline(data) if may_need_decoding(data) else [], False
