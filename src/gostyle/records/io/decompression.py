"""Decompresses gzip, bzip2, xz and Zstandard files, which may consist of several streams."""

from importlib import import_module

from gostyle.records.io.streams import BLOCK_BYTES, Blocks, iter_blocks, open_blocks

_DECOMPRESSORS = {"bz2": "BZ2Decompressor", "lzma": "LZMADecompressor", "zstd": "ZstdDecompressor"}
COMPRESSIONS = ("gzip", *_DECOMPRESSORS)
"""Names of modules in the `compression` package."""


def decompress_blocks(compression: str, blocks: Blocks) -> Blocks:
    """Yield the contents of all streams. Nulls and newlines between them are skipped; other data raises.

    `lzma.open` and `bz2.open` instead ignore, without an error, everything after the first such byte.
    """
    module = import_module(f"compression.{compression}")
    if compression == "gzip":
        with module.open(open_blocks(blocks)) as stream:
            yield from iter_blocks(stream)
        return
    decompressor = None
    for data in blocks:
        while data := data if decompressor else data.lstrip(b"\0\r\n"):
            decompressor = decompressor or getattr(module, _DECOMPRESSORS[compression])()
            while not decompressor.eof and (data or not decompressor.needs_input):
                output, data = decompressor.decompress(data, BLOCK_BYTES), b""
                if output:
                    yield output
            if decompressor.eof:
                data, decompressor = decompressor.unused_data, None
    if decompressor:
        raise EOFError(f"the last {compression} stream has no end marker")
