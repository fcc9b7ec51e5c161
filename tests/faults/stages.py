"""A parsing stage with real faults, importable by workers."""

import ctypes
import os
from dataclasses import dataclass

from screening.pipeline.stages.parse import Parse


@dataclass(frozen=True)
class FaultyParse(Parse):
    broken: bool = False

    def compute(self, rows):
        texts = rows["input"].to_pylist()
        if "segfault" in texts:
            ctypes.string_at(0)
        if "hang" in texts:
            ctypes.PyDLL(None).sleep(1000)  # In C, and holding the GIL.
        if "greedy" in texts:
            self.hoard()
        if "killed" in texts:
            os.kill(os.getpid(), 9)
        if "bug" in texts or self.broken:
            raise IndexError("a bug")
        if "disk" in texts:
            raise OSError(5, "Input/output error")
        return super().compute(rows)

    def hoard(self):
        """Far past the test's limit, but not to the machine's end if the limit fails."""
        hoard = [b"x" * 10**7 for _ in range(40)]
        ctypes.PyDLL(None).sleep(len(hoard))
