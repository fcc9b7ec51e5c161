"""A run at full size: its rate, its memory, and what the client and the scheduler cost beside the workers."""

import subprocess
import time
from contextlib import suppress

import psutil

import screening
from tests.benchmarks.measuring import CORES, SCRATCH, data, run_command, show, smiles_file, smiles_of


def watch(command, lake, kill_after=None):
    """Run, and sample each second. With `kill_after`, a worker is killed once so many partitions are parsed."""
    started = time.perf_counter()
    process = psutil.Popen(list(map(str, command)), stderr=subprocess.DEVNULL)
    samples, used = [], {}
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            workers = [[child, *child.children()] for child in process.children()]
            largest = max((sum(each.memory_info().rss for each in worker) for worker in workers), default=0)
            samples.append((process.memory_info().rss / 1e6, largest / 1e6))
            used |= {each.pid: sum(each.cpu_times()[:2]) for worker in [[process], *workers] for each in worker}
            if kill_after and len(list((lake / "_commits/parse").glob("*.json"))) >= kill_after:
                max(workers, key=len)[0].kill()
                kill_after = None
        time.sleep(1)
    seconds = time.perf_counter() - started
    assert process.returncode == 0
    assert kill_after is None
    assert screening.open_lake(lake).verify() == []
    return seconds, samples, used.pop(process.pid), sum(used.values())


def main():
    lake = SCRATCH / "moses"
    command = run_command(data("compounds/moses.smi.gz"), lake=lake.name)
    seconds, samples, client, workers = watch(command, lake, kill_after=100)
    summary = screening.open_lake(lake).info()
    stored = sum(path.stat().st_size for path in lake.rglob("*") if path.is_file())
    show(
        f"All of moses through three stages on {CORES} workers, one of them killed on the way",
        ["rows", "seconds", "molecules/s", "lake bytes a row", "client and scheduler over the workers' CPU time"],
        [
            [
                summary.rows,
                *(f"{x:,.0f}" for x in (seconds, summary.rows / seconds, stored / summary.rows)),
                f"{client / workers:.2%}",
            ]
        ],
    )
    show(
        "Its stages",
        ["", "results", "rejects", "bytes a row"],
        [[name, each.results, each.rejects, round(each.bytes / summary.rows)] for name, each in summary.stages.items()],
    )
    quarters = [samples[len(samples) * part // 4 : len(samples) * (part + 1) // 4] for part in range(4)]
    show(
        "Its peak resident memory in each quarter of the run (MB)",
        ["", "first", "second", "third", "last"],
        [
            [name, *(round(max(sample[column] for sample in quarter)) for quarter in quarters)]
            for column, name in enumerate(["client and scheduler", "a worker and its subprocess"])
        ],
    )


def tiny_partitions():
    """Whether the client's cost for a partition grows with their number. Small molecules keep the workers' short."""
    rows = []
    for count in 1000, 10_000:
        compounds = smiles_file("tiny", (smiles_of("qm9", 16) * count))
        command = run_command(compounds, "--stages", "cims", "--partition-size", 16)
        _, samples, client, _ = watch(command, SCRATCH / "lake")
        started = time.process_time()
        assert screening.open_lake(SCRATCH / "lake").info().partitions == count
        info = time.process_time() - started
        rows.append([count, f"{client:.1f}", round(max(sample[0] for sample in samples)), f"{info:.2f}"])
    show("Partitions of 16 rows", ["partitions", "client and scheduler (CPU s)", "their MB", "`info` (CPU s)"], rows)
