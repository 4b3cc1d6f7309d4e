"""Checks that ResNet-18's logits are PyTorch's, both from the JIT and from the generated source."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

ROOT = Path(__file__).resolve().parent.parent
TOLERANCE = 1e-4  # Of the norm of the difference, over that of PyTorch's logits.


def load_weights(path: Path) -> dict[str, Tensor]:
    """The f32 tensors of a safetensors file, read with none of Tenloom's code."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = bytearray(file.read())
    header.pop("__metadata__", None)
    return {
        name: torch.frombuffer(data[slice(*entry["data_offsets"])], dtype=torch.float32).reshape(entry["shape"])
        for name, entry in header.items()
        if entry["dtype"] == "F32"
    }


def resnet18(weights: dict[str, Tensor], image: Tensor) -> Tensor:
    def conv_and_norm(x: Tensor, conv: str, norm: str, stride: int) -> Tensor:
        filters = weights[f"{conv}.weight"]
        x = functional.conv2d(x, filters, stride=stride, padding=filters.shape[-1] // 2)
        mean, var, gain, bias = (
            weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
        )
        return functional.batch_norm(x, mean, var, gain, bias)

    x = functional.max_pool2d(conv_and_norm(image, "conv1", "bn1", 2).relu(), 3, stride=2, padding=1)
    for block in (f"layer{layer}.{position}" for layer in (1, 2, 3, 4) for position in (0, 1)):
        shrinks = f"{block}.downsample.0.weight" in weights
        y = conv_and_norm(x, f"{block}.conv1", f"{block}.bn1", 2 if shrinks else 1).relu()
        y = conv_and_norm(y, f"{block}.conv2", f"{block}.bn2", 1)
        if shrinks:
            x = conv_and_norm(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = (x + y).relu()
    return functional.linear(x.mean((2, 3)), weights["fc.weight"], weights["fc.bias"])


def run(*command: str | Path) -> None:
    try:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    except subprocess.CalledProcessError:
        sys.exit(f"failed: {shlex.join(map(str, command))}")


def build_standalone(example: Path, weights: Path, folder: Path) -> Path:
    caller, program = folder / "main.o", folder / "classify"
    c_compiler, cpp_compiler = shlex.split(os.environ.get("CC", "cc")), shlex.split(os.environ.get("CXX", "c++"))
    flags = ("-O2", "-Wall", "-Wextra", "-pthread")
    run(example, weights, "--emit", folder)
    run(*c_compiler, *flags, "-I", folder, "-c", ROOT / "examples/resnet18_standalone/main.c", "-o", caller)
    run(*cpp_compiler, "-std=c++17", *flags, caller, folder / "resnet18.cpp", "-lstb", "-o", program)
    return program


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, help="model.safetensors of timm/resnet18.a1_in1k")
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the folder in which Tenloom was built")
    arguments = parser.parse_args()
    example = arguments.build / "examples/resnet18"

    agrees = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        standalone = build_standalone(example, arguments.weights, folder)
        weights = load_weights(arguments.weights)
        for photo in arguments.photos:
            run(example, arguments.weights, photo, "--save", folder)
            run(standalone, photo, "--logits", folder / "logits.f32")
            expected = resnet18(weights, torch.from_numpy(np.load(folder / "input.npy"))).numpy()
            results = {"JIT": np.load(folder / "logits.npy"), "source": np.fromfile(folder / "logits.f32", np.float32)}
            print(f"{photo}: class {expected.argmax()} in PyTorch")
            for route, logits in results.items():
                error = float(np.linalg.norm(logits - expected) / np.linalg.norm(expected))
                print(f"  {route:7} class {logits.argmax()}, error {error:.1e}")
                agrees &= error <= TOLERANCE
    print(f"{'all' if agrees else 'not all'} errors are within {TOLERANCE:.0e}")
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
