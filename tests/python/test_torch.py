import numpy as np
import pytest

import tenloom

torch = pytest.importorskip("torch", reason="PyTorch is not installed: its wheels on PyPI bring gigabytes of CUDA")


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("bool", "bool"), ("i64", "int64"), ("f16", "float16"), ("bf16", "bfloat16"), ("f32", "float32")],
)
def test_tensors(name, dtype):
    kernel = tenloom.compile(f"def f(x: {name}[h, w]) -> y {{ y = transpose(x) }}")
    x = torch.arange(9).reshape(3, 3).to(getattr(torch, dtype))
    assert kernel(x).astype(np.float64).tolist() == x.T.double().tolist()
    y = torch.empty_like(x)
    kernel.into([x.T], [y])
    assert torch.equal(x, y)
    # Only the tensor's own memory can overlap the output.
    with pytest.raises(tenloom.Error, match="overlap"):
        kernel.into([x], [x])


def test_unusual_tensors():
    kernel = tenloom.compile("def f(x: f32[n]) -> y { y = x + x }")
    assert kernel(torch.nn.Parameter(torch.ones(2))).tolist() == [2, 2]
    assert kernel(torch.ones(0)).shape == (0,)
    for tensor in (torch.ones(2, device="meta"), torch.ones(2).to_sparse(), torch.ones(2, dtype=torch.complex64)):
        with pytest.raises((tenloom.Error, RuntimeError, BufferError)):
            kernel(tensor)
