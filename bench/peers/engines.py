"""How each peer is made ready for a case. Each is imported only in the process that times it."""

import importlib.metadata
import os
import subprocess
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from case import Case

THREADS = len(os.sched_getaffinity(0))

# Runs the program once, and gives its outputs.
Call = Callable[[], Sequence[Any]]


def openblas(case: Case) -> Call:
    a, b = case.arrays("input")
    product = a @ b
    return lambda: [np.matmul(a, b, out=product)]


def onnx_runtime(case: Case) -> Call:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(case.folder / "model.onnx", options, ["CPUExecutionProvider"])
    binding, wrap = session.io_binding(), onnxruntime.OrtValue.ortvalue_from_numpy
    inputs, outputs = case.arrays("input"), [np.empty(output.shape, np.float32) for output in session.get_outputs()]
    for port, array in zip(session.get_inputs(), inputs, strict=True):
        binding.bind_cpu_input(port.name, array)
    for port, array in zip(session.get_outputs(), outputs, strict=True):
        binding.bind_ortvalue_output(port.name, wrap(array))
    return lambda: session.run_with_iobinding(binding) or outputs


def open_vino(case: Case) -> Call:
    import openvino

    options = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": THREADS}
    options["ENABLE_HYPER_THREADING"] = True  # Or else it may take fewer threads than it is given.
    request = openvino.Core().compile_model(case.folder / "model.onnx", "CPU", options).create_infer_request()
    for tensor, array in zip(request.input_tensors, case.arrays("input"), strict=True):
        tensor.data[...] = array
    return lambda: request.infer(share_outputs=True).to_tuple()


@cache
def ncnn_pool() -> Any:
    """A net only points to its allocator, which must outlive it and its outputs."""
    import ncnn

    return ncnn.PoolAllocator()


def ncnn_net(case: Case) -> Call:
    import ncnn

    # The converter is a program of its own; the Python module round it would need PyTorch.
    pnnx = str(importlib.metadata.distribution("pnnx").locate_file("pnnx/pnnx"))
    subprocess.run([pnnx, "model.onnx", "fp16=0"], cwd=case.folder, check=True, capture_output=True)
    net = ncnn.Net()
    net.opt.num_threads = THREADS
    for option in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_packed", "bf16_storage", "vulkan_compute"):
        setattr(net.opt, f"use_{option}", False)
    # With the net's own pool, each output would be copied out of it.
    net.opt.blob_allocator = ncnn_pool()
    if net.load_param(str(case.folder / "model.ncnn.param")) or net.load_model(str(case.folder / "model.ncnn.bin")):
        raise RuntimeError("cannot load what pnnx wrote")
    # Only the script that pnnx writes tells whether it has dropped the first axis.
    batched = "batch_index=0" in (case.folder / "model_ncnn.py").read_text()
    inputs = [ncnn.Mat(x[0] if batched and len(x) == 1 else x).clone() for x in case.arrays("input")]
    outputs = [ncnn.Mat() for _ in case.files("reference")]

    def call() -> Sequence[Any]:
        extractor = net.create_extractor()
        for index, mat in enumerate(inputs):
            extractor.input(f"in{index}", mat)
        for index, mat in enumerate(outputs):
            extractor.extract(f"out{index}", mat)
        return outputs

    return call
