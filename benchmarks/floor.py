"""A step's floor: the time inside its sparse products, dense products and optimiser. Prints seconds."""

import statistics
import sys
import time
from itertools import islice
from typing import Any

from recsys.cli.process import prepare_process

KERNELS = ("embedding_bag", "mm.", "sampled_addmm", "addmm", "fused_adam")
STEPS, WARM_UP = 14, 7  # the first steps pay for fresh memory


def main() -> None:
    prepare_process()
    from torch.utils._python_dispatch import TorchDispatchMode

    from recsys.cli.overrides import single_settings
    from recsys.data.prepare import prepare
    from recsys.training.build import build_optimizer
    from recsys.training.module import RecommenderModule
    from recsys.training.objective import total

    spent: list[float] = []

    class Stopwatch(TorchDispatchMode):
        def __torch_dispatch__(self, operation: Any, _types: Any, arguments: Any = (), keywords: Any = None) -> Any:
            started = time.perf_counter()
            result = operation(*arguments, **keywords or {})
            spent[-1] += (time.perf_counter() - started) * any(name in str(operation) for name in KERNELS)
            return result

    settings = single_settings(sys.argv[1:], [])
    objective = RecommenderModule(settings, prepare(settings)).objective
    assert objective is not None
    optimizer = build_optimizer(objective.parameter_groups(), settings.optim)
    objective.start_epoch(0)
    for edges in islice(objective.loader, STEPS):
        spent.append(0.0)
        with Stopwatch():
            optimizer.zero_grad()
            total(objective.terms(edges, slice(None))).backward()
            optimizer.step()
    print(statistics.median(spent[WARM_UP:]))


if __name__ == "__main__":
    main()
