"""The processes of a job on several devices. Lightning's DDP does the training; this only brings the ranks together.

Left to itself, Lightning would start each rank by running the whole command again, sweep and all. Here rank 0 owns
the run folder and tells the others where it is. On one machine it also starts them, as `python -m recsys.runs.ranks`.
"""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from recsys.errors import InputError
from recsys.runs.folder import RunFolder
from recsys.settings.schema import Settings

EXIT_SECONDS = 30


def launched_rank(settings: Settings) -> int | None:
    """This process's rank, if torchrun or Slurm started one process for each."""
    if settings.trainer.ranks == 1:
        return None
    for rank, size in (("RANK", "WORLD_SIZE"), ("SLURM_PROCID", "SLURM_NTASKS")):
        if rank in os.environ and (started := int(os.environ.get(size, 1))) > 1:
            if started != settings.trainer.ranks:
                raise InputError(
                    f"{started} processes were started, but trainer.devices × trainer.num_nodes is "
                    f"{settings.trainer.ranks}. Start one for each device."
                )
            return int(os.environ[rank])
    if settings.trainer.num_nodes > 1:
        raise InputError("trainer.num_nodes needs one process for each device: start them with srun or torchrun.")
    return None


def _cluster_variables() -> dict[str, str]:
    if "RANK" in os.environ:
        return {}
    from pytorch_lightning.plugins.environments import SLURMEnvironment

    slurm = SLURMEnvironment(auto_requeue=False)
    places = {"RANK": slurm.global_rank(), "LOCAL_RANK": slurm.local_rank(), "NODE_RANK": slurm.node_rank()}
    meeting = {"WORLD_SIZE": slurm.world_size(), "MASTER_ADDR": slurm.main_address, "MASTER_PORT": slurm.main_port}
    return {name: str(value) for name, value in (places | meeting).items()}


@contextmanager
def joined(settings: Settings) -> Iterator[None]:
    """Be one of the ranks that torchrun or Slurm started. For any other job this does nothing."""
    if launched_rank(settings) is None or import_module("torch.distributed").is_initialized():
        yield
        return
    with _process_group(settings, _cluster_variables()):
        yield


@contextmanager
def _process_group(settings: Settings, variables: dict[str, str]) -> Iterator[None]:
    import torch.distributed as dist

    from recsys.training.build import choose_device

    with patch.dict(os.environ, variables):
        dist.init_process_group("gloo" if choose_device(settings).type == "cpu" else "cpu:gloo,cuda:nccl")
        try:
            yield
        finally:
            if dist.is_initialized():
                dist.destroy_process_group()


def _share(path: str | None) -> str | None:
    import torch.distributed as dist

    message = [path]
    dist.broadcast_object_list(message, src=0)
    return message[0]


@contextmanager
def leading(settings: Settings, folder: RunFolder) -> Iterator[None]:
    """As rank 0, have the other ranks train this run too."""
    if settings.trainer.ranks == 1 or launched_rank(settings) is not None:
        if settings.trainer.ranks > 1:
            _share(str(folder.path.resolve()))
        yield
        return
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    meeting |= {"WORLD_SIZE": str(settings.trainer.ranks), "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}  # loopback
    variables = [meeting | {"RANK": str(rank), "LOCAL_RANK": str(rank)} for rank in range(settings.trainer.ranks)]
    with ExitStack() as stack:
        followers = []
        for own in variables[1:]:
            command = [sys.executable, "-m", __name__, str(folder.path)]
            followers.append(
                stack.enter_context(subprocess.Popen(command, env=os.environ | own, stdout=subprocess.PIPE))
            )
            stack.callback(followers[-1].kill)
        # One that dies before the group is formed would otherwise be awaited for half an hour.
        if not all(follower.stdout and follower.stdout.readline() for follower in followers):
            raise InputError("A rank failed to start; its message is above. Try trainer.devices=1.")
        with _process_group(settings, variables[0]):
            _share(str(folder.path.resolve()))
            yield
        for follower in followers:
            follower.wait(EXIT_SECONDS)


def dismiss_followers(settings: Settings) -> None:
    if launched_rank(settings) is not None:
        _share(None)


def follow() -> bool:
    """As a rank above 0, train the run that rank 0 announces, if it announces one."""
    from recsys.training.loop import Training

    if path := _share(None):
        folder = RunFolder(Path(path))
        Training(folder.settings_to_continue(), folder.split()).run(checkpoint=folder.checkpoint)
    return path is not None


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # rank 0 answers Ctrl-C, and stops this process
    import recsys.training.loop  # noqa: F401

    print("ready", flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads the pipe from here on
    try:
        with _process_group(RunFolder(Path(sys.argv[1])).settings(), {}):
            follow()
    except InputError:  # rank 0 meets the same, and reports it
        sys.exit(1)
    except RuntimeError as error:  # most often, rank 0 has stopped
        sys.exit(f"Rank {os.environ['RANK']} stopped: {str(error).splitlines()[0]}")
