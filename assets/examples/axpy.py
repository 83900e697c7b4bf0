"""Prints a kernel that computes 2.5 * x + y for 16,384 doubles, four in each PE.

The host stores x and y in the PDM of group 0 and raises the tag i10. The kernel leaves the result in the same
PDM. Each transfer up is the inverse of a transfer down, so the elements return in their original order.
"""

import struct

FACTOR = 2.5
LENGTH = 16384
X, Y, RESULT = 0, LENGTH, 2 * LENGTH  # PDM addresses
PER_L2B = LENGTH // 8
PER_L1B = PER_L2B // 8
L2BMD_STEP = 32  # The long words that one `l2bmd` moves to or from each L1B.


def load_array(pdm_address: int, slot: int, destination: str) -> None:
    """Distributes an array over the PEs. `slot` selects its buffers in L2BM and L1BM."""
    print(f"mvd/n{PER_L2B}i01 $p{pdm_address}@0 $lc{slot * PER_L2B}")
    print("nop; wait i01")
    for offset in range(0, PER_L1B, L2BMD_STEP):
        print(f"l2bmd $lc{slot * PER_L2B + 8 * offset} $lb{slot * PER_L1B + offset}")
    print("nop")
    print(f"l1bmd $lb{slot * PER_L1B} {destination}")


def store_array(source: str, pdm_address: int) -> None:
    print(f"l1bmd {source} $lb0")
    print("nop/2")
    for offset in range(0, PER_L1B, L2BMD_STEP):
        print(f"l2bmd $lb{offset} $lc{8 * offset}")
    print("nop")
    print(f"mvd/n{PER_L2B}i02 $lc0 $p{pdm_address}@0")
    print("nop; wait i02")


def main() -> None:
    for name, address in (("x", X), ("y", Y), ("result", RESULT)):
        print(f"#@tensor {name} $p{address}n0 ({LENGTH}:1) double")
    print("nop; wait i10")

    print("#@clock load")
    load_array(X, 0, "$lr0v")
    load_array(Y, 1, "$ls0v")
    print("#@clock end")

    print("#@clock compute")
    high_word, low_word = struct.unpack(">II", struct.pack(">d", FACTOR))
    assert low_word == 0, "`immu` sets only the high word"
    print(f'immu ui"{high_word:#x}" $nowrite')
    print("dvfmau $aluf $lr0v $ls0v $nowrite; lpassa $aluf $nowrite  # PEs 0 and 1 multiply")
    print("dvfmad $aluf $lr0v $mauf $nowrite  # PEs 2 and 3 multiply")
    print("#@clock end")

    print("#@clock store")
    store_array("$mauf", RESULT)
    print("#@clock end")


main()
