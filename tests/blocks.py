"""Reads export blocks, strictly and without the launcher, and the files inside them."""

import base64
import re
import zlib

BLOCK = re.compile(r"^==TICKPROF-BEGIN 1 (\S+)==\n((?:\|\S{1,76}\n)*)"
                   r"==TICKPROF-END \1 (\d+) ([0-9a-f]{8})==$", re.MULTILINE)


def files_in(output):
    """The contents of each whole block, by name."""
    files = {}
    for name, lines, length, crc in BLOCK.findall(output):
        contents = b"".join(base64.b64decode(line[1:], validate=True) for line in lines.split())
        assert (len(contents), zlib.crc32(contents)) == (int(length), int(crc, 16)), name
        files[name] = contents
    return files
