"""From settings to a model, a sampler and a loss, refusing combinations that have no meaning."""

import inspect
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, get_type_hints

import numpy as np
import torch
from pydantic import ConfigDict, TypeAdapter, ValidationError

from recsys.data.split import Split
from recsys.errors import InputError
from recsys.evaluation.cold_start import ColdStartScorer
from recsys.evaluation.ranking import Scorer
from recsys.graph.signed import SignedGraph, training_graph
from recsys.losses.base import RankingLoss
from recsys.models.base import EmbeddingModel, Recommender
from recsys.sampling.base import Sampler
from recsys.secrets import revealed
from recsys.settings.messages import suggest
from recsys.settings.places import make_importable
from recsys.settings.schema import Component, Settings

Built = TypeVar("Built")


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


def find_class(settings: Settings, group: str, base: type[Built]) -> type[Built]:
    target = getattr(settings, group).target
    make_importable(settings.config_dirs)
    try:
        found = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"{group}._target_={target} cannot be imported ({error}). Put its file in the folder of --config-dir."
        ) from None
    # Nothing else is ever called, so the config of a run folder from elsewhere cannot run just any function.
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{group}._target_={target} must be a subclass of {base.__module__}.{base.__name__}.")
    return found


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


def choose_device(settings: Settings, local_rank: int = 0) -> torch.device:
    trainer = settings.trainer
    if trainer.accelerator == "cpu" or (trainer.accelerator == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    indices = list(range(trainer.devices)) if isinstance(trainer.devices, int) else trainer.devices
    if max(indices) >= torch.cuda.device_count():
        raise InputError(
            f"trainer.devices={trainer.devices}, but this machine has {torch.cuda.device_count()} GPU(s) that torch "
            "can use. Lower it, or set trainer.accelerator=cpu."
        )
    return torch.device("cuda", indices[local_rank])
