"""`tenloom.compile`, and the arrays that its kernels take."""

import gc
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tenloom

TWICE = "def twice(x: f32[h, w]) -> y { y = x + x }"
TYPES = {"bool": np.dtype(bool), "bf16": np.dtype(ml_dtypes.bfloat16)} | {
    f"{code[0]}{8 * int(code[1])}": np.dtype(code)
    for code in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
}
X = np.arange(24, dtype=np.float32).reshape(4, 6)


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldDLPack(OnlyDLPack):
    def __dlpack__(self):
        return self.array.__dlpack__()


def reverser(type_name):
    return tenloom.compile(f"def f(x: {type_name}[n]) -> y {{ y[i: n] = x[n - 1 - i] }}")


def read_only(array):
    array = array.view()
    array.flags.writeable = False
    return array


@pytest.fixture(scope="module")
def twice():
    return tenloom.compile(TWICE)


def test_sources_and_options(tmp_path):
    path = tmp_path / "two.ten"
    path.write_text(TWICE + "\ndef both(x: f32[h, w]) -> y, z { y = x * x; z = -x }")
    for source in (path, str(path), path.read_text()):
        assert_array_equal(tenloom.compile(source, fn="twice", target="generic", threads=1, strict=True)(X), 2 * X)
    both = tenloom.compile(path, backend="cpp")
    assert (both.name, both.inputs, both.outputs, both.dimensions) == ("both", ("x",), ("y", "z"), ("h", "w"))
    assert_array_equal(both(X), (X * X, -X))


def test_dimensions_and_numbers():
    ramp = tenloom.compile("def ramp(step: i16[]) -> y { y[i: n] = i16(i) * step[] }")
    assert ramp(3, n=4).tolist() == ramp(np.int16(3), n=np.int64(4)).tolist() == [0, 3, 6, 9]
    assert ramp.run([3], n=0)[0].shape == (0,)
    with pytest.raises(tenloom.Error, match="do not fix dimension n"):
        ramp(3)
    with pytest.raises(TypeError, match="dimension n must be an integer"):
        ramp(3, n=2.5)
    with pytest.raises(TypeError, match="where i16 is wanted"):
        ramp(0.5, n=2)
    with pytest.raises(OverflowError):
        ramp(1 << 20, n=2)


@pytest.mark.parametrize("name", TYPES)
def test_element_types(name):
    kernel, x = reverser(name), np.array([0, 1, 1, 5]).astype(TYPES[name])
    others = [jnp.asarray(x)] if x.itemsize < 8 else []
    for given in (x, read_only(x), *others, *([] if name == "bf16" else [OnlyDLPack(read_only(x)), OldDLPack(x)])):
        result = kernel(given)
        assert result.dtype == x.dtype and result.flags.writeable
        assert_array_equal(result, x[::-1])
    kernel.into([x[::-1]], [result])
    assert_array_equal(result, x)


def test_any_layout(twice):
    misaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(X.shape)
    field = np.zeros(X.shape, [("tag", "u1"), ("value", "f4")])["value"]
    field[:] = X
    strided = tenloom.compile(TWICE.replace("f32", "strided f32"))
    for x in (
        X.T,
        X[::-1],
        X[:, ::2],
        X[1:, 2:],
        np.broadcast_to(X[0], (3, 6)),
        X.astype(">f4"),
        misaligned,
        field,
        field[:0],
    ):
        assert_array_equal(twice(x), 2 * x)
        assert_array_equal(strided(x), 2 * x)
    assert_array_equal(twice(OnlyDLPack(X.T)), 2 * X.T)


@pytest.mark.parametrize("wrap", [np.asarray, read_only, OnlyDLPack, OldDLPack])
def test_inputs_are_not_copied(twice, wrap):
    x = X.copy()
    # Only the input's own memory can overlap the output.
    with pytest.raises(tenloom.Error, match="overlap"):
        twice.into([wrap(x)], [x])


def test_update_in_place():
    step = tenloom.compile("def step(w: strided f32[h, n]) -> next overwrites w { next = w + 1 }")
    w = X.copy()
    step.into([w[1:, 2:]], [OnlyDLPack(w[1:, 2:])])
    assert_array_equal(w - X, np.pad(np.ones((3, 4)), ((1, 0), (2, 0))))


def test_outputs_that_cannot_be_written(twice):
    for output in (read_only(X.copy()), OnlyDLPack(read_only(X.copy())), jnp.zeros_like(X), X.T.copy().T):
        with pytest.raises(tenloom.Error, match=r"const memory|read-only|contiguous"):
            twice.into([X], [output])
    with pytest.raises(tenloom.Error, match="read-only"):
        reverser("bf16").into([jnp.ones(3, jnp.bfloat16)], [jnp.zeros(3, jnp.bfloat16)])
    with pytest.raises(TypeError, match="byte order"):
        twice.into([X], [X.astype(">f4")])


def test_calls_keep_nothing(twice):
    x = X.copy()
    arguments = (x, x.T, OnlyDLPack(x), OldDLPack(x))
    references = sys.getrefcount(x)
    for given in arguments:
        twice(given)
        with pytest.raises(tenloom.Error):
            twice(given, given)
    del given
    gc.collect()
    assert sys.getrefcount(x) == references


def test_errors(twice, tmp_path):
    with pytest.raises(tenloom.Error) as caught:
        twice(X.astype(np.float64))
    assert str(caught.value) == "cannot call twice: input x is f64[4, 6] where f32[h, w] is wanted"
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    with pytest.raises(tenloom.Error, match=r"^text:1:30: error: "):
        tenloom.compile("def f(x: f32[n]) -> y { y =  z }")
    with pytest.raises(tenloom.Error, match=r"absent\.ten"):
        tenloom.compile(tmp_path / "absent.ten")
    for options in ({"fn": "thrice"}, {"backend": "gpu"}, {"target": "vax"}):
        with pytest.raises(tenloom.Error, match=next(iter(options.values()))):
            tenloom.compile(TWICE, **options)
    with pytest.raises(TypeError, match="no option named thread;"):
        tenloom.compile(TWICE, thread=1)
    for given in (None, [[1.0]], X.astype(complex), X.astype(object)):
        with pytest.raises(TypeError):
            twice(given)
    with pytest.raises(TypeError, match="a list or a tuple"):
        twice.run(X)


def test_the_gil_is_released():
    slow = tenloom.compile("def slow(x: f64[]) -> y { y[] = sum(k: 30000000, sin(x[] * f64(k))) }", threads=1)
    started, finished = threading.Event(), threading.Event()

    def call():
        started.set()
        slow(0.5)
        finished.set()

    # With no switches forced, this thread runs again only once the other gives up the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        thread = threading.Thread(target=call)
        thread.start()
        started.wait()
        assert not finished.is_set()
        thread.join()
    finally:
        sys.setswitchinterval(interval)


def test_calls_from_many_threads(twice):
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(lambda i: twice((X + i).T), range(200))), [2 * (X + i).T for i in range(200)])


def test_pickling_needs_no_files(tmp_path):
    weights = np.random.default_rng(0).random(300, np.float32)
    np.save(tmp_path / "w.npy", weights)
    (tmp_path / "f.ten").write_text("""
        def scale(x: f32[300]) -> y { w = constant("w.npy"); y[i: 300] = x[i] * w[i] }
        schedule scale { y.split(i, 8) -> outer, inner; y.vectorize(inner) }
        def other(x: f32[]) -> y { y = -x }""")
    kernel = tenloom.compile(tmp_path / "f.ten", fn="scale")
    for path in list(tmp_path.iterdir()):
        path.unlink()
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(kernel))))
    assert_array_equal(copy(weights), weights * weights)


def test_dask_example():
    subprocess.run([sys.executable, Path(__file__).parents[2] / "examples/dask_blur.py"], check=True, timeout=300)


def test_exit_while_a_daemon_thread_calls():
    program = """
import threading, time, numpy, tenloom
kernel = tenloom.compile("def f(a: f32[n]) -> y { y = sin(a) }")
def work():
    while True:
        kernel(numpy.ones(100000, "f4"))
threading.Thread(target=work, daemon=True).start()
time.sleep(0.2)
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
