"""Writes colormaps.c from Matplotlib's tables: python make_colormaps.py > colormaps.c"""

from matplotlib import colormaps

NAMES = ("viridis", "gray", "magma", "coolwarm")
LEVELS, PER_LINE = 256, 9
PREAMBLE = """\
/* Written by make_colormaps.py from Matplotlib's tables.
 *
 * viridis and magma are by Nathaniel J. Smith, Stefan van der Walt and (viridis) Eric Firing, who
 * gave them to the public domain (CC0). coolwarm is Kenneth Moreland's, from "Diverging Color Maps
 * for Scientific Visualization". */
#include "encode/colormaps.h"
"""


def colours(name: str) -> list[str]:
    levels = (colormaps[name](level)[:3] for level in range(LEVELS))
    return ["0x" + bytes(round(255 * part) for part in level).hex() + "," for level in levels]


def main() -> None:
    print(PREAMBLE)
    quoted = "".join(f'"{name}", ' for name in NAMES)
    print(f"const char *const slab_colormap_names[] = {{{quoted}NULL}};\n")
    print("const uint32_t slab_colormaps[][SLAB_LEVELS] = {")
    for name in NAMES:
        cells = colours(name)
        print("    {")
        for start in range(0, LEVELS, PER_LINE):
            print("       ", *cells[start : start + PER_LINE])
        print("    },")
    print("};")


if __name__ == "__main__":
    main()
