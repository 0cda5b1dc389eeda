"""From settings to a model, a sampler and a loss, refusing combinations that have no meaning."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.modules.module import register_module_parameter_registration_hook

from recsys.data.split import Split
from recsys.devices import choose_device, free_gpu_bytes
from recsys.errors import InputError
from recsys.evaluation.cold_start import ColdStartScorer
from recsys.evaluation.ranking import Scorer
from recsys.graph.adjacency import Adjacency
from recsys.graph.signed import SignedGraph, training_graph
from recsys.losses.base import RankingLoss
from recsys.memory import available_bytes, checking_against, require_memory
from recsys.models.base import EmbeddingModel, Recommender, SolvedModel
from recsys.sampling.base import Sampler
from recsys.sampling.irgan import AdversarialSampler
from recsys.settings.classes import declared
from recsys.settings.schema import OptimSettings, Settings
from recsys.training.components import construct, find_class
from recsys.training.game import Game
from recsys.training.objective import Objective

COPIES_IN_TRAINING = 5  # the weights, their gradient, Adam's two moments and the best copy
SEVERAL_NEGATIVES = 4
LARGE_GRAPH = 100_000  # From this many edges, memory limits a sparse product, and 16 bits are faster.
FEW_WEIGHTS = 1 << 26  # bytes, which are not worth a look at the free memory


def seed_for(seed: int, *purpose: int) -> int:
    return int(np.random.SeedSequence([seed, *purpose]).generate_state(1)[0])


@contextmanager
def repeatable(threads: int | None) -> Iterator[None]:
    """Deterministic kernels on that many threads, with the caller's generator and switches put back afterwards."""
    flags: Any = torch.utils.deterministic
    before = torch.get_num_threads(), torch.get_deterministic_debug_mode(), flags.fill_uninitialized_memory
    torch.set_num_threads(threads or before[0])
    torch.set_deterministic_debug_mode("error")
    flags.fill_uninitialized_memory = False  # it would cost a pass over every new tensor
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(before[0])
        torch.set_deterministic_debug_mode(before[1])
        flags.fill_uninitialized_memory = before[2]


@contextmanager
def building(settings: Settings) -> Iterator[None]:
    """Builds a model deterministically, and checks estimates of memory against the device that will train it.

    Weights are counted as they are registered, which is before their memory is touched, whatever the model estimates.
    """
    device, weights = choose_device(settings), 0

    def count(_module: nn.Module, _name: str, parameter: nn.Parameter | None) -> None:
        nonlocal weights
        if (weights := weights + (0 if parameter is None else parameter.nbytes)) > FEW_WEIGHTS:
            purpose = f"Training the first {weights // 4:,} weights of {settings.model.name}"
            require_memory(COPIES_IN_TRAINING * weights, purpose, "Lower model.dim or model.layers.")

    if device.type == "cuda":
        memory = checking_against("GPU memory", lambda: free_gpu_bytes(device))
    else:
        memory = checking_against("memory", lambda: available_bytes() / settings.trainer.devices_per_node)
    with repeatable(settings.trainer.threads), memory, register_module_parameter_registration_hook(count):
        yield


def build_loss(settings: Settings, graph: SignedGraph) -> RankingLoss:
    return construct(find_class(settings, "loss"), "loss", settings.loss, graph=graph)


def build_sampler(settings: Settings, model: EmbeddingModel) -> Sampler:
    kind, negatives = find_class(settings, "sampler"), settings.sampler.negatives
    if negatives == "auto":
        are_cheap = model.dot_product and not kind.adaptive
        negatives = SEVERAL_NEGATIVES if are_cheap and find_class(settings, "loss").is_mean_over_negatives else 1
    offered: dict[str, Any] = {"graph": model.graph, "negatives": negatives}
    if "width" in declared(kind):  # of the final embeddings
        with torch.no_grad():
            offered["width"] = model(torch.arange(1)).shape[1]
    return construct(kind, "sampler", settings.sampler, **offered)


def build_model(settings: Settings, split: Split) -> Recommender:
    kind = find_class(settings, "model")
    graph = training_graph(split, settings, kind.signed, kind.needs_dislikes)
    torch.manual_seed(seed_for(settings.seed))
    model = construct(kind, "model", settings.model, graph=graph)
    if isinstance(model, EmbeddingModel):
        model.unit_length = model.dot_product and build_loss(settings, graph).cosine
    return model


def with_cold_start(scorer: Scorer, model: Recommender, split: Split, settings: Settings) -> Scorer:
    """The scorer by which users are ranked. `split` is the one that the model was trained on."""
    if settings.eval.cold_users == "model":
        return scorer
    return ColdStartScorer(scorer, model.known_users(), model.graph, split)


def with_choices(settings: Settings, chosen: dict[str, Any]) -> Settings:
    return settings.changed({f"model.{name}": value for name, value in chosen.items()})


def build_objective(settings: Settings, model: Recommender) -> Objective | None:
    """What gradient training minimises, or None for a solver."""
    if isinstance(model, SolvedModel):
        if key := settings.differs("sampler", "loss", "optim"):
            raise InputError(f"{settings.model.name} has no sampler, loss or optimiser. Leave {key} as it is.")
        if settings.trainer.ranks > 1:
            raise InputError(f"{settings.model.name} is solved on one device. Leave trainer.devices at 1.")
        return None
    if not isinstance(model, EmbeddingModel):
        raise InputError(f"{settings.model.target} must extend EmbeddingModel or SolvedModel, of recsys.models.base.")
    is_large = len(model.graph) >= LARGE_GRAPH and choose_device(settings).type == "cpu"
    for matrix in model.modules():
        if isinstance(matrix, Adjacency):
            matrix.trains_in_16_bits = settings.graph.precision == "bf16" or (
                settings.graph.precision == "auto" and is_large
            )
    sampler, loss = build_sampler(settings, model), build_loss(settings, model.graph)
    if isinstance(sampler, AdversarialSampler):
        return Game(model, sampler, loss, settings)
    return Objective(model, sampler, loss, settings)


def build_optimizer(parameters: Iterable[Any], settings: OptimSettings, fused: bool = True) -> torch.optim.Optimizer:
    if settings.name == "adagrad":
        return torch.optim.Adagrad(parameters, lr=settings.lr)
    if settings.name == "sgd":
        return torch.optim.SGD(parameters, lr=settings.lr, fused=fused)
    kind = torch.optim.Adam if settings.name == "adam" else torch.optim.AdamW
    return kind(parameters, lr=settings.lr, betas=(0.9, settings.beta2), eps=settings.eps, fused=fused)
