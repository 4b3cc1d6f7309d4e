import os
from pathlib import Path

# XLA only gives the expected values, and would spend most of the tests' time in optimising them.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
os.environ.setdefault("JAX_PLATFORMS", "cpu")

# The kernels of tests stay out of the user's cache.
os.environ["XDG_CACHE_HOME"] = str(Path(__file__).parents[2] / "build/tests/cache")
