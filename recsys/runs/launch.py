"""Where a job's worker runs: in this process, or in processes of its own when it has several ranks or its own GPUs.

Lightning starts a job's other ranks by running the worker's command again. Where torchrun or srun has started one
process for each rank, the first runs the user's command, and each process starts one rank of each of its jobs.
"""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from recsys.errors import InputError
from recsys.runs.folder import FINISHED, RunFolder
from recsys.runs.worker import work
from recsys.settings.schema import Settings

if TYPE_CHECKING:
    from recsys.training.progress import Observer

Result = TypeVar("Result")
_RANK_VARIABLES = ("RANK", "LOCAL_RANK", "NODE_RANK", "GROUP_RANK", "WORLD_SIZE", "MASTER_", "TORCHELASTIC_")


def _launched_rank(settings: Settings) -> dict[str, str]:
    """This process's place in Lightning's variables, if a launcher started one process for each rank."""
    env, trainer = os.environ, settings.trainer
    # A batch script has SLURM_NTASKS too, but only srun starts that many processes.
    by_srun = "RANK" not in env and ("SLURM_STEP_ID" in env or "SLURM_STEP_NUM_TASKS" in env)
    size = env.get("SLURM_STEP_NUM_TASKS", env.get("SLURM_NTASKS")) if by_srun else env.get("WORLD_SIZE")
    if trainer.ranks == 1 or int(size or 1) == 1:
        if trainer.num_nodes > 1:
            raise InputError("trainer.num_nodes needs one process for each device: start them with srun or torchrun.")
        return {}
    if int(size or 1) != trainer.ranks:
        raise InputError(
            f"{size} processes were started, but trainer.devices × trainer.num_nodes is {trainer.ranks}. "
            "Start one for each device."
        )
    rank = int(env["SLURM_PROCID" if by_srun else "RANK"])
    node, local = divmod(rank, trainer.devices_per_node)
    if by_srun:
        from pytorch_lightning.plugins.environments import SLURMEnvironment

        env.setdefault("SLURM_NTASKS_PER_NODE", str(trainer.devices_per_node))  # without which Lightning refuses
        slurm = SLURMEnvironment(auto_requeue=False)
        env.update(MASTER_ADDR=slurm.main_address, MASTER_PORT=str(slurm.main_port))
        node, local = slurm.node_rank(), slurm.local_rank()
    place = {
        "RANK": rank,
        "LOCAL_RANK": local,
        "NODE_RANK": node,
        "WORLD_SIZE": size,
        "MASTER_ADDR": env["MASTER_ADDR"],
    }
    return {name: str(value) for name, value in place.items()}


class _Orders:
    """What the first process tells the others: the job to start, or None at the end.

    They go through torch's key-value store. A process group would do too, but torch 2.7 hangs as it destroys one.
    """

    def __init__(self, rank: int, size: int) -> None:
        from torch.distributed import rendezvous

        self.rank, self.size, self.count = rank, size, 0
        self.store, _, _ = next(rendezvous("env://", rank, size, timeout=timedelta(days=365)))

    def give(self, order: dict[str, Any] | None) -> None:
        self.count += 1
        self.store.set(f"recsys/order/{self.count}", json.dumps(order))

    def take(self) -> dict[str, Any] | None:
        self.count += 1
        return json.loads(self.store.get(f"recsys/order/{self.count}"))

    def part(self) -> None:
        """Ends the launch. The first process may host the store, so it waits until the others have read from it."""
        keys = [f"recsys/done/{self.count}/{rank}" for rank in range(self.size)]
        with suppress(RuntimeError):  # the others may be gone
            self.store.set(keys[self.rank], "")
            if self.rank == 0:
                self.store.wait(keys, timedelta(minutes=1))


_orders = cache(_Orders)


def once_for_all_ranks(settings: Settings, command: Callable[[], Result]) -> Result | None:
    """Run a command that starts jobs. Under torchrun or srun, only the first process runs it. The rest get None."""
    if not (place := _launched_rank(settings)):
        return command()
    orders = _orders(int(place["RANK"]), settings.trainer.ranks)
    try:
        if orders.rank == 0:
            return command()
        order = orders.take()
        while order:
            with _worker_process(order["path"], place | order["variables"]):
                order = orders.take()  # which comes once that job is over
        return None
    finally:
        if orders.rank == 0:
            orders.give(None)
        orders.part()


@contextmanager
def _worker_process(path: str, variables: dict[str, str], report_to: Sequence[int] = ()) -> Iterator[subprocess.Popen]:
    """Every rank stops as soon as its standard input is closed: on leaving this block, or when this process dies."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_RANK_VARIABLES)}
    command = [sys.executable, "-m", "recsys.cli.worker", path, *map(str, report_to)]
    with subprocess.Popen(command, env=inherited | variables, stdin=subprocess.PIPE, pass_fds=report_to) as process:
        yield process


def run_worker(folder: RunFolder, observer: "Observer", gpus: Sequence[str] = ()) -> None:
    """`gpus` are those that the job is to see. The memory that it takes on them is freed when its process ends."""
    settings, path = folder.settings_to_continue(), str(folder.path.resolve())
    if settings.trainer.ranks == 1 and not gpus:
        return work(folder, observer)
    from joblib import cpu_count

    from recsys.training.progress import Progress

    with socket.create_server(("127.0.0.1", 0)) as probe:
        variables = {"MASTER_PORT": str(probe.getsockname()[1])}
    threads = max(1, cpu_count() // settings.trainer.devices_per_node)
    variables["OMP_NUM_THREADS"] = os.environ.get("OMP_NUM_THREADS", str(threads))
    if place := _launched_rank(settings):
        _orders(0, settings.trainer.ranks).give({"path": path, "variables": variables})
    else:
        place = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}  # loopback
    variables |= place | ({"CUDA_VISIBLE_DEVICES": ",".join(gpus)} if gpus else {})
    reading, writing = os.pipe()
    with ExitStack() as stack:
        reports = stack.enter_context(os.fdopen(reading))
        with os.fdopen(writing):
            process = stack.enter_context(_worker_process(path, variables, [writing]))
        for report in map(json.loads, reports):
            if "error" in report:
                raise InputError(report["error"])
            observer(Progress(**report))
        process.wait()
    if folder.status() != FINISHED:
        raise InputError(f"The worker stopped with exit code {process.returncode}. Any message of its own is above.")
