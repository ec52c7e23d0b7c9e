"""Writes powers.c, the powers of ten that decimal.h scales by: python make_powers.py > powers.c"""

import math
from fractions import Fraction

LEAST, GREATEST = -293, 324


def leading_bits(exponent: int) -> int:
    """The first 128 bits of 10 ** exponent, rounded up."""
    power = Fraction(10) ** exponent
    while power >= 2**128:
        power /= 2
    while power < 2**127:
        power *= 2
    return math.ceil(power)


def main() -> None:
    print("/* Written by make_powers.py. */")
    print('#include "encode/decimal.h"\n')
    print("const slab_power slab_powers_of_ten[] = {")
    cells = [
        "{{0x{:016x}, 0x{:016x}}},".format(*divmod(leading_bits(exponent), 2**64))
        for exponent in range(LEAST, GREATEST + 1)
    ]
    for start in range(0, len(cells), 2):
        print("   ", *cells[start : start + 2])
    print("};")


if __name__ == "__main__":
    main()
