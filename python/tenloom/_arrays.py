"""Element types, and the arguments that the extension cannot view by itself."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

DTYPES: dict[str, np.dtype[Any]] = {
    "bool": np.dtype(bool),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": np.dtype(f"f{size}") for size in (2, 4, 8)},
}
TYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}


def adapt(value: object, writing: bool, wanted: str | None) -> tuple[NDArray[Any], str]:
    """Returns an aligned array in this machine's byte order that has a buffer, and the name of its type."""
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
    elif isinstance(value, int | float) and wanted:
        if isinstance(value, float) and "f" not in wanted:
            raise TypeError(f"cannot pass the float {value} where {wanted} is wanted")
        array = np.asarray(value, DTYPES[wanted])
    else:
        raise TypeError(f"expected an array, but got {type(value).__name__}")

    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
    if dtype not in TYPE_NAMES:
        raise TypeError(f"Tenloom has no element type for {array.dtype}")
    if dtype != array.dtype or not _is_aligned(array):
        if writing and array.size > 0:
            raise TypeError("an output must be aligned, and in this machine's byte order")
        array = array.astype(dtype, order="C")
    name = TYPE_NAMES[dtype]
    return array.view(np.uint16) if name == "bf16" else array, name


def _is_aligned(array: NDArray[Any]) -> bool:
    # NumPy's flag overlooks empty arrays, and the stride of an axis of extent 1.
    return array.flags.aligned and array.size > 0 and not any(stride % array.itemsize for stride in array.strides)
