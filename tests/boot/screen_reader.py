"""Reads the screen's pixels back as text, by the font that the build found."""

import functools
import struct

from machine import BUILD

SCREEN_WIDTH, SCREEN_HEIGHT = 1024, 768
WIDTH, HEIGHT, ROWS = 12, 24, 31


@functools.cache
def characters_by_shape():
    font = (BUILD / "kernel/font.psf").read_bytes()
    _, _, start, _, count, size, _, _ = struct.unpack_from("<8I", font)
    names = font[start + count * size:].split(b"\xff")
    shapes = {}
    for index in reversed(range(count)):
        rows = struct.unpack_from(f">{HEIGHT}H", font, start + index * size)
        if names[index]:
            shape = tuple(row >> (16 - WIDTH) for row in rows)
            character = min(names[index].decode(errors="ignore"))
            shapes[shape] = min(character, shapes.get(shape, character))
    return shapes


class Screen:
    """One screenshot. The cursor, like anything else that is no character, reads as "█" or "�"."""

    def __init__(self, machine, columns=80):
        self.image = machine.screenshot()
        self.left = (SCREEN_WIDTH - columns * WIDTH) // 2
        self.top = (SCREEN_HEIGHT - ROWS * HEIGHT) // 2
        self.paper = self.image.getpixel((0, 0))
        self.lines = ["".join(self._read(column, row) for column in range(columns)).rstrip()
                      for row in range(ROWS)]
        self.text = "\n".join(self.lines)

    def cell(self, column, row):
        x, y = self.left + column * WIDTH, self.top + row * HEIGHT
        return self.image.crop((x, y, x + WIDTH, y + HEIGHT))

    def colors(self, column, row):
        """How many of the cell's pixels have each colour."""
        return {color: count for count, color in self.cell(column, row).getcolors()}

    def _read(self, column, row):
        return character_of(self.cell(column, row).tobytes(), bytes(self.paper))


@functools.cache
def character_of(pixels, paper):
    inked = "".join("01"[pixels[at:at + 3] != paper] for at in range(0, len(pixels), 3))
    shape = tuple(int(inked[at:at + WIDTH], 2) for at in range(0, len(inked), WIDTH))
    return characters_by_shape().get(shape, "�") if any(shape) else " "


def wait_for_screen(machine, condition, columns=80):
    """Returns the first screenshot for which condition(screen) is true."""
    def look():
        screen = Screen(machine, columns)
        return screen if condition(screen) else None

    return machine.wait_until(look)
