#!/usr/bin/env bash
# usage: pip.sh PYTHON
# Installs the package from a wheel of this checkout, and from a git URL of its last commit, and uses each elsewhere.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
"$1" -m venv venv

check() {
  venv/bin/python - <<'END'
import pathlib, pickle, sys
import numpy as np
import tenloom

folder = pathlib.Path(tenloom.__file__).parent
assert folder.is_relative_to(sys.prefix), folder
assert (folder / "py.typed").exists() and (folder / "_core.pyi").exists() and (folder / "jax/_jit.py").exists()
loaded = {line.split()[-1] for line in open("/proc/self/maps") if "libtenloom" in line}
assert {pathlib.Path(path).parent for path in loaded} == {folder}, loaded
for backend in ("llvm", "cpp"):
    kernel = tenloom.compile("def twice(x: f64[n]) -> y { y = x + x }", backend=backend)
    assert pickle.loads(pickle.dumps(kernel))(np.arange(3.0)).tolist() == [0, 2, 4]
END
  venv/bin/pip uninstall --quiet --yes tenloom
}

# With the same compiler, flags and paths from the build to the sources, ccache can share these builds' objects.
export CXX=${CXX:-c++} SKBUILD_CMAKE_DEFINE=TENLOOM_WERROR=ON

rm -rf "$root/build-wheel"
CCACHE_BASEDIR=$root SKBUILD_BUILD_DIR=build-wheel venv/bin/pip wheel --quiet --no-deps "$root"
rm -rf "$root/build-wheel"
venv/bin/pip install --quiet tenloom-*.whl
check
echo "pip: the wheel works"

TMPDIR=$work CCACHE_BASEDIR=$work SKBUILD_BUILD_DIR=build \
  venv/bin/pip install --quiet --no-cache-dir "git+file://$root@$(git -C "$root" rev-parse HEAD)"
check
echo "pip: the git URL works"
