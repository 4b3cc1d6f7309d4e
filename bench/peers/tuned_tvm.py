"""Apache TVM, with schedules that MetaSchedule has found."""

import os
import re
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from case import Case
from engines import THREADS, Call

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tenloom-peers", "tvm")
TRIALS_PER_ROUND = 64


def tune(module: Any, target: Any, folder: Path, budget: float) -> None:
    """Searches until `budget` seconds have gone into `folder`, over all runs. A round that has begun is finished."""
    import tvm
    from tvm.s_tir import meta_schedule

    # The default imports every target's intrinsics in each worker, which can outlast the time allowed for a build.
    def build(candidate: Any, target: Any, _: object) -> Any:
        return tvm.driver.build(tvm.s_tir.transform.RemoveWeightLayoutRewriteBlock(True)(candidate), target)

    ledger = folder / "seconds"
    spent = float(ledger.read_text()) if ledger.exists() else 0
    if spent >= budget:
        return
    search = partial(
        meta_schedule.relax_integration.tune_relax,
        max_trials_global=TRIALS_PER_ROUND,
        num_trials_per_iter=TRIALS_PER_ROUND,
        builder=meta_schedule.builder.LocalBuilder(max_workers=THREADS, f_build=build),
        cost_model=meta_schedule.CostModel.create("xgb", num_tuning_cores=THREADS),
    )
    while spent < budget:
        start = time.monotonic()
        search(module, {}, target, str(folder))
        spent += time.monotonic() - start
        ledger.write_text(str(spent))


def tuned_tvm(case: Case, budget: float) -> Call | None:
    """Gives None for a case that has never been tuned and has no budget."""
    import tvm
    from tvm import relax
    from tvm.relax.frontend.onnx import from_onnx

    cpu = tvm.target.codegen.llvm_get_system_cpu()
    target = tvm.target.Target({"kind": "llvm", "mcpu": cpu, "num-cores": THREADS})
    folder = CACHE / f"{tvm.__version__}-{cpu}-{THREADS}" / re.sub(r"\W+", "-", case.name)
    if not budget and not (folder / "seconds").exists():
        return None
    with target:
        module = relax.get_pipeline("zero")(from_onnx(onnx.load(case.folder / "model.onnx")))
        # The tuner may choose the weights' layout, and they are then packed once, at compile time.
        module = relax.transform.AttachAttrLayoutFreeBuffers()(module)
        tune(module, target, folder, budget)
        module = relax.transform.MetaScheduleApplyDatabase(str(folder))(module)
        loops = [function for function in module.functions.values() if not isinstance(function, relax.Function)]
        if not all(function.attrs.get("tirx.is_scheduled") for function in loops):
            raise RuntimeError(f"the tuner has found no schedule that runs; its logs are in {folder}")
        module = relax.transform.FoldConstant()(relax.transform.SplitLayoutRewritePreproc()(module))
    main = relax.VirtualMachine(tvm.compile(module, target), tvm.cpu())["main"]
    inputs = [tvm.runtime.tensor(array) for array in case.arrays("input")]
    return lambda: [np.from_dlpack(main(*inputs))]
