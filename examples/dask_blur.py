"""Blurs the rows of an image on Dask's worker processes. Run it with `./dev python examples/dask_blur.py`."""

import operator

import numpy as np
from distributed import Client

import tenloom

BLUR = "def blur(image: f32[h, w]) -> out { out[y: h, x: w - 2] = sum(k: 3, image[y, x + k]) / 3 }"

if __name__ == "__main__":
    # Dask supplies the parallelism.
    blur = tenloom.compile(BLUR, threads=1)
    image = np.random.default_rng(0).random((512, 256), np.float32)

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        # Each worker unpickles the kernel, and so compiles it, once.
        kernel = client.scatter(blur, broadcast=True)
        parts = [client.submit(operator.call, kernel, rows) for rows in np.split(image, 8)]
        blurred = np.concatenate(client.gather(parts))

    np.testing.assert_array_equal(blurred, blur(image))
    print(f"blurred {image.shape} to {blurred.shape} in {len(parts)} tasks")
