"""Checks and times Tenloom and its peers, in turn."""

import json
import math
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from case import Case
from engines import THREADS, Call
from graph import Graph
from rows import Row

TENLOOM = "Tenloom"
PEER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": str(THREADS),
    "ORT_DISABLE_TELEMETRY": "1",
    "TVM_NUM_THREADS": str(THREADS),
    "TVM_BIND_THREADS": "0",  # It would bind them to CPUs that the others may not use.
}

Peer = Callable[[Case], Call | None]


@dataclass
class Result:
    row: Row
    times: dict[str, float] = field(default_factory=dict)  # In milliseconds, by contestant.
    failed: set[str] = field(default_factory=set)

    def ratio(self, *peers: str) -> float:
        """Tenloom's speed over that of the best of these peers, or NaN if either is missing."""
        best = min((self.times[peer] for peer in peers if peer in self.times), default=math.nan)
        return best / self.times.get(TENLOOM, math.nan)

    def record(self, contestant: str, measure: Callable[[], float | None]) -> None:
        if contestant in self.failed:
            return
        try:
            if (milliseconds := measure()) is not None:
                self.times[contestant] = min(milliseconds, self.times.get(contestant, math.inf))
        except Exception as error:  # One failure should not cost the other figures.
            print(f"{self.row.name}: {contestant} failed: {error}", file=sys.stderr)
            self.failed.add(contestant)
            self.times.pop(contestant, None)


def write_case(row: Row, folder: Path) -> Case:
    folder.mkdir()
    graph = Graph(folder)
    graph.save(row.outputs(graph))
    return Case(row.name, folder)


def time_tenloom(command: str, case: Case, seconds: float) -> float:
    def perform(verb: str, *options: str) -> bytes:
        words = [command, verb, str(case.folder / "model.ten"), *map(str, case.files("input")), *options]
        return subprocess.run([*words, f"--threads={THREADS}"], check=True, stdout=subprocess.PIPE).stdout

    perform("run", *(f"-o{case.folder}/output{index}.npy" for index in range(len(case.files("reference")))))
    case.check(case.arrays("output"))
    return float(json.loads(perform("bench", "--json", f"--seconds={seconds}"))["run_ms"])


def time_peer(peer: Peer, case: Case, seconds: float) -> float | None:
    def sample(call: Call, seconds: float, least: int) -> list[float]:
        samples: list[float] = []
        end = time.perf_counter() + seconds
        while (start := time.perf_counter()) < end or len(samples) < least:
            call()
            samples.append(time.perf_counter() - start)
        return samples

    os.dup2(2, 1)  # Keeps a peer's chatter out of the table.
    if (call := peer(case)) is None:
        return None
    sample(call, seconds / 4, 2)
    case.check(call())
    return statistics.median(sample(call, seconds, 5)) * 1000


def race(rows: Sequence[Row], command: str, peers: Mapping[str, Peer], seconds: float, rounds: int = 1) -> list[Result]:
    """In each round a peer has one new process for all the rows, which ends before the next contestant starts."""
    os.environ.update(PEER_ENVIRONMENT)
    results = [Result(row) for row in rows]
    with tempfile.TemporaryDirectory() as scratch:
        cases = [write_case(row, Path(scratch, str(index))) for index, row in enumerate(rows)]
        time.sleep(1)  # The threads that computed the references spin for a while.
        for _ in range(rounds):
            for case, result in zip(cases, results, strict=True):
                result.record(TENLOOM, partial(time_tenloom, command, case, seconds))
            for name, peer in peers.items():
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    futures = [process.submit(time_peer, peer, case, seconds) for case in cases]
                for future, result in zip(futures, results, strict=True):
                    result.record(name, future.result)
    return results
