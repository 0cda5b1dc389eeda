"""From settings to a model, a sampler and a loss, refusing combinations that have no meaning."""

import inspect
import pkgutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, get_type_hints

import numpy as np
import torch
from pydantic import ConfigDict, TypeAdapter, ValidationError
from torch import nn
from torch.nn.modules.module import register_module_parameter_registration_hook

from recsys.data.split import Split
from recsys.devices import choose_device, free_gpu_bytes
from recsys.errors import InputError
from recsys.evaluation.cold_start import ColdStartScorer
from recsys.evaluation.ranking import Scorer
from recsys.graph.signed import SignedGraph, training_graph
from recsys.losses.base import RankingLoss
from recsys.memory import available_bytes, checking_against, require_memory
from recsys.models.base import EmbeddingModel, Recommender, SolvedModel
from recsys.sampling.base import Sampler
from recsys.sampling.irgan import AdversarialSampler
from recsys.secrets import revealed
from recsys.settings.messages import suggest
from recsys.settings.places import make_importable
from recsys.settings.schema import Component, OptimSettings, Settings
from recsys.training.game import Game
from recsys.training.objective import Objective

Built = TypeVar("Built")
COPIES_IN_TRAINING = 5  # the weights, their gradient, Adam's two moments and the best copy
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
    """Repeatably, and with the estimates of memory held against the device that will train.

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


def import_class(target: str, key: str, bases: tuple[type, ...], settings: Settings) -> Any:
    make_importable(settings.config_dirs)
    try:
        found = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"{key}._target_={target} cannot be imported ({error}). Put its file in the folder of --config-dir."
        ) from None
    # Nothing else is ever called, so the config of a run folder from elsewhere cannot run just any function.
    if not (isinstance(found, type) and issubclass(found, bases)):
        names = " or ".join(f"{base.__module__}.{base.__name__}" for base in bases[:2])
        raise InputError(f"{key}._target_={target} must be a subclass of {names}.")
    return found


def find_class(settings: Settings, group: str, base: type[Built]) -> type[Built]:
    return import_class(getattr(settings, group).target, group, (base,), settings)


def construct(kind: type[Built], group: str, component: Component, **offered: Any) -> Built:
    """Call a class with its settings, checked against its annotations, and with whatever it takes of `offered`."""
    signature, hints = inspect.signature(kind.__init__), get_type_hints(kind.__init__)
    takes = {
        name: p
        for name, p in list(signature.parameters.items())[1:]
        if p.kind in (p.KEYWORD_ONLY, p.POSITIONAL_OR_KEYWORD)
    }
    arguments = {name: value for name, value in offered.items() if name in takes}
    for name, value in component.arguments.items():
        if name not in takes:
            raise InputError(f"{component.name} has no setting {group}.{name}.{suggest(name, takes)}")
        try:
            checker = TypeAdapter(hints.get(name, Any), config=ConfigDict(arbitrary_types_allowed=True))
            arguments[name] = checker.validate_python(revealed(value))
        except ValidationError as error:
            raise InputError(f"{group}.{name}={value}: {error.errors()[0]['msg'].removeprefix('Input ')}.") from None
    for name, parameter in takes.items():
        if name not in arguments and parameter.default is parameter.empty:
            raise InputError(f"{component.name} needs the setting {group}.{name}. Add it to its YAML file.")
    return kind(**arguments)


def build_loss(settings: Settings, graph: SignedGraph) -> RankingLoss:
    return construct(find_class(settings, "loss", RankingLoss), "loss", settings.loss, graph=graph)


def build_sampler(settings: Settings, model: EmbeddingModel) -> Sampler:
    kind = find_class(settings, "sampler", Sampler)
    offered: dict[str, Any] = {"graph": model.graph, "negatives": settings.sampler.negatives}
    if "width" in inspect.signature(kind).parameters:  # of the final embeddings
        with torch.no_grad():
            offered["width"] = model(torch.arange(1)).shape[1]
    return construct(kind, "sampler", settings.sampler, **offered)


def build_model(settings: Settings, split: Split) -> Recommender:
    kind = find_class(settings, "model", Recommender)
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
        given = [text for text in settings.overrides if text.lstrip("+").startswith(("sampler", "loss", "optim"))]
        if given:
            raise InputError(f"{settings.model.name} has no sampler, loss or optimiser. Leave out {given[0]}.")
        if settings.trainer.ranks > 1:
            raise InputError(f"{settings.model.name} is solved on one device. Leave trainer.devices at 1.")
        return None
    if not isinstance(model, EmbeddingModel):
        raise InputError(f"{settings.model.target} must extend EmbeddingModel or SolvedModel, of recsys.models.base.")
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
