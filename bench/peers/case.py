"""A row as files, which is how it reaches Tenloom's command and the peers' processes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Of the reference's largest magnitude. Winograd's rounding passes, and that of f16 or bf16 does not.
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Case:
    name: str
    folder: Path

    def files(self, kind: str) -> list[Path]:
        return sorted(self.folder.glob(f"{kind}?.npy"))

    def arrays(self, kind: str) -> list[NDArray[np.float32]]:
        return [np.load(path) for path in self.files(kind)]

    def check(self, results: Sequence[ArrayLike]) -> None:
        for result, reference in zip(results, self.arrays("reference"), strict=True):
            error = np.abs(np.reshape(result, reference.shape) - reference).max() / np.abs(reference).max()
            if not error <= TOLERANCE:
                raise ValueError(f"the result is off by {error:.1e}")
