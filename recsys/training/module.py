"""The LightningModule of every model. It needs no callback of ours."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import polars as pl
import torch
import torch.distributed as dist
from pytorch_lightning import LightningModule
from torch import Tensor

from recsys.data.prepare import prepare
from recsys.data.split import Split
from recsys.errors import InputError
from recsys.evaluation.evaluator import Evaluation, Evaluator, Ranked, require_held_out_likes
from recsys.evaluation.metrics import logged_name
from recsys.evaluation.ranking import Ranker, lists_frame
from recsys.evaluation.validation import Validation
from recsys.graph.kernels import without_autocast
from recsys.models.base import EmbeddingModel, SolvedModel
from recsys.settings.schema import Settings, check
from recsys.training.build import (
    build_model,
    build_objective,
    build_optimizer,
    building,
    seed_for,
    with_choices,
    with_cold_start,
)
from recsys.training.datamodule import InteractionDataModule
from recsys.training.gradient_match import add_matched_gradient
from recsys.training.loaders import EdgeBatch, EdgeLoader
from recsys.training.objective import total
from recsys.training.schedule import Schedule
from recsys.training.sparse_gathers import SparseGathers

MERIT = "merit"  # logged under eval.max_dislike_rate, for callbacks that are to respect it


class RecommenderModule(LightningModule):
    """A model with its loss and sampler. `recsys.module` makes one, and `model` is its nn.Module.

    It logs `train/loss` and its terms, `valid/ndcg_at_20` and the other metrics, and likewise `test/…`, once an epoch.
    `data` is a Split or holds one. Without it, as in `load_from_checkpoint(path)`, the files of the settings are read.
    """

    def __init__(self, settings: Settings | Mapping[str, Any], data: Any = None) -> None:
        super().__init__()
        self.settings = settings = settings if isinstance(settings, Settings) else check(settings)
        self.save_hyperparameters({"settings": settings.model_dump(mode="json")})
        self.split: Split = getattr(data, "split", data) or prepare(settings.changed({"dataset.download": False}))
        require_held_out_likes(self.split, settings)
        with building(settings):
            self.model = build_model(settings, self.split)
            self.objective = build_objective(settings, self.model)  # None for a solver
        self.edge_loader = self.objective.loader if self.objective else EdgeLoader(self.model.graph, "all", "fixed")
        self.schedule = Schedule(settings.optim)
        self.validates_sample = False  # outside `fit` too
        self.schedule_epochs: int | None = None  # over which the rate falls; by default, the Trainer's max_epochs
        self.log_only: str | None = None  # where nothing reads the other metrics, since each self.log takes 0.3 ms
        self.train_metrics: dict[str, float] = {}  # of the last epoch
        self.evaluation: Evaluation | None = None  # the last validation or test, with each user's metrics
        self._evaluators: dict[tuple[str, int | None, torch.device], Evaluator] = {}
        self._stage, self._is_prepared, self._is_solved = "", False, False
        self.model.register_load_state_dict_post_hook(self._mark_restored)

    def _mark_restored(self, *_: Any) -> None:
        self._is_prepared = self._is_solved = True

    def setup(self, stage: str) -> None:
        self._stage, data = stage, getattr(self.trainer, "datamodule", None)
        if isinstance(data, InteractionDataModule):
            self._require_split(data.split.split_hash, "The data module")

    def _require_split(self, split_hash: str, subject: str) -> None:
        if split_hash != self.split.split_hash:
            raise InputError(f"{subject} is of another split than this module. Give both the same data.")

    def _prepare(self) -> None:
        if not self._is_prepared:
            torch.manual_seed(self.settings.seed)
            self.model.prepare()
            self._is_prepared = True

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch  # edges are cut from the graph, which is there already, and the ranker moves its users

    def configure_optimizers(self) -> Any:
        if self.objective is None:  # Lightning counts an optimiser's steps, and checkpoints only when the count moves
            return torch.optim.SGD([{"params": []}])
        # Lightning cannot clip for a fused optimiser under mixed precision, nor unscale its gradients before our hook.
        precision = self.trainer.precision
        fused = precision != "16-mixed" and not (precision == "bf16-mixed" and self.trainer.gradient_clip_val)
        optimizer = build_optimizer(self.objective.parameter_groups(), self.settings.optim, fused)
        # Lambdas, since the scheduler would put the state of any other callable into the checkpoint.
        factors: Any = [lambda epoch, at=at: self.rate_factor(at, epoch) for at in range(len(optimizer.param_groups))]
        return [optimizer], [torch.optim.lr_scheduler.LambdaLR(optimizer, factors)]

    def rate_factor(self, group: int, epoch: int) -> float:
        """What multiplies `optim.lr` for one group of parameters."""
        assert self.objective is not None
        epochs = self.schedule_epochs or max(0, self.trainer.max_epochs or 0) or self.settings.trainer.max_epochs
        return self.schedule.factor(epoch, epochs) * self.objective.rate_factors(epoch)[group]

    def on_train_start(self) -> None:
        self._prepare()
        self._is_solved = False
        if self.objective and 0 < (self.trainer.max_epochs or 0) <= self.objective.warmup_epochs:
            raise InputError("The game would never begin. Raise trainer.max_epochs above sampler.warmup_epochs.")
        # DDP cannot reduce a sparse gradient, and an accumulated one is dense anyway.
        is_plain = self.device.type == "cpu" and self.trainer.world_size == self.trainer.accumulate_grad_batches == 1
        self._tables, self._epoch = SparseGathers(self.model, is_plain), -1
        if self.trainer.ckpt_path:  # Lightning skips the next hook after a checkpoint from within an epoch
            self.on_train_epoch_start()

    def on_train_epoch_start(self) -> None:
        if self._epoch != self.current_epoch:
            self._epoch, self._terms = self.current_epoch, dict[str, list[Tensor]]()
            # Each epoch reseeds the generator from the seed and its number, so a checkpoint needs no random state.
            seed = seed_for(self.settings.seed, 1, self._epoch)
            # torch.manual_seed also queues a call for CUDA with a whole traceback, which takes half a millisecond.
            (torch.default_generator if self.device.type == "cpu" else torch).manual_seed(seed)
            self.train()
            if self.objective:
                self.objective.start_epoch(self._epoch)

    def training_step(self, batch: EdgeBatch, batch_idx: int) -> Tensor | None:
        if self.objective is None:
            self._solve()
            return None
        size, ranks = len(batch.users), self.trainer.world_size
        start, stop = size * self.global_rank // ranks, size * (self.global_rank + 1) // ranks
        terms = self.objective.terms(batch, slice(start, max(stop, start + 1)))
        if ranks > 1:  # DDP averages the ranks; this makes it an average over the edges, even of uneven shares
            terms = {name: term * ((stop - start) * ranks / size) for name, term in terms.items()}
        loss = total(terms)
        self._record({"loss": loss, **terms})
        return loss

    def _solve(self) -> None:
        model = self.model
        assert isinstance(model, SolvedModel)
        if self.trainer.world_size > 1:
            raise InputError(f"{self.settings.model.name} is solved on one device. Leave trainer.devices at 1.")
        if not self._is_final:
            sample = self.evaluator("valid", model.search_users)
            with self._in_full_precision():
                logged = model.solve(Validation(sample, self._with_cold_start))
            self._record({name: torch.tensor(value) for name, value in logged.items()})
            self._is_solved = True

    @property
    def _is_final(self) -> bool:
        """Whether it is a closed form that has been solved, to which further epochs add nothing."""
        return self.objective is None and self._is_solved and self.settings.trainer.max_epochs == 1

    def _record(self, terms: dict[str, Tensor]) -> None:
        for name, term in terms.items():  # self.log at every step would cost as much as a small step
            self._terms.setdefault(name, []).append(term.detach())

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        self._tables.make_dense()
        if isinstance(self.model, EmbeddingModel) and (side := self.model.side_loss()):
            add_matched_gradient(*side)
            self._record({"side_loss": side.loss})

    def on_train_epoch_end(self) -> None:
        means = {name: torch.stack(terms).float().mean().to(self.device) for name, terms in self._terms.items()}
        self.train_metrics = {f"train/{name}": float(self.trainer.strategy.reduce(x)) for name, x in means.items()}
        if not all(map(math.isfinite, self.train_metrics.values())):
            raise InputError(f"Training diverged: the loss of epoch {self._epoch + 1} is not finite. Lower optim.lr.")
        self._log(self.train_metrics)
        self.trainer.should_stop |= self._is_final and not self.trainer.enable_validation
        self.trainer.should_stop |= self.schedule.is_over(self.current_epoch + 1)

    def on_train_end(self) -> None:
        self._tables.close()

    def _log(self, metrics: Mapping[str, float]) -> None:
        """Logs values that all ranks share. Doubles keep early stopping from taking a small gain for a tie."""
        for name, value in metrics.items():
            if self.log_only and logged_name(name) != self.log_only:
                continue
            exact = torch.tensor(value, dtype=torch.float64, device=self.device)
            self.log(logged_name(name), exact, batch_size=1, sync_dist=self.trainer.world_size > 1, reduce_fx="max")

    def evaluator(self, part: str, most_users: int | None = None) -> Evaluator:
        if (key := (part, most_users, self.device)) not in self._evaluators:
            self._evaluators[key] = Evaluator(self.split, part, self.settings, self.device, most_users)
        return self._evaluators[key]

    def stage_evaluator(self, part: str) -> Evaluator:
        """Returns a stage's evaluator. During a fit of several epochs, validation uses a fixed sample of the users."""
        is_choosing = self.validates_sample or (self._stage == "fit" and self.settings.trainer.max_epochs > 1)
        return self.evaluator(part, self.settings.eval.sample if part == "valid" and is_choosing else None)

    @contextmanager
    def _in_full_precision(self) -> Iterator[None]:
        """Runs ranking and solvers in 32 bits. Inference mode is off, since training reuses what they cache."""
        with without_autocast(self.device), torch.inference_mode(False), torch.no_grad():
            yield

    def _with_cold_start(self, scorer: Any) -> Any:
        return with_cold_start(scorer, self.model, self.split, self.settings)

    def _start_ranking(self, part: str | None) -> None:
        """Builds the scorer once, so that one propagation serves all the batches of users."""
        self._part, self._ranked, self.evaluation = part, list[Ranked](), None
        is_warming_up = self._stage == "fit" and self.objective and self.current_epoch < self.objective.warmup_epochs
        self._is_skipped = (self.trainer.sanity_checking and self.objective is None) or bool(is_warming_up)
        if self._is_skipped:
            return
        if self.objective is None and not self._is_solved:
            raise InputError(f"{self.settings.model.name} has not been solved yet. Call trainer.fit first.")
        with self._in_full_precision():
            self._prepare()
            self.scorer = self._with_cold_start(self.model.scorer())

    def _rank(self, users: Tensor) -> None:
        if self._part and not self._is_skipped:
            with self._in_full_precision():
                self._ranked.append(self.stage_evaluator(self._part).rank(self.scorer, users.numpy()))

    def _finish_ranking(self) -> None:
        assert self._part is not None
        evaluator = self.stage_evaluator(self._part)
        if self._is_skipped:
            # No epoch of a warm-up may be chosen or count against the patience: these rise, and stay below 0.
            placeholder = self.current_epoch - (self.objective.warmup_epochs if self.objective else 1)
            return self._log({f"valid/{name}": placeholder for name in [*evaluator.names, MERIT]})
        shares = [self._ranked] * self.trainer.world_size
        if len(shares) > 1:
            dist.all_gather_object(shares, self._ranked)
        self.evaluation, self._ranked = evaluator.evaluate([batch for share in shares for batch in share]), []
        self._log({f"{self._part}/{name}": value for name, value in self.evaluation.metrics.items()})
        if self._part == "valid" and self.settings.eval.max_dislike_rate is not None:
            self._log({f"valid/{MERIT}": self.settings.eval.merit(self.evaluation.metrics)})

    def on_validation_epoch_start(self) -> None:
        self._start_ranking("valid")

    def validation_step(self, users: Tensor, batch_idx: int) -> None:
        self._rank(users)

    def on_validation_epoch_end(self) -> None:
        self._finish_ranking()
        is_training = self._stage == "fit" and not self.trainer.sanity_checking
        if is_training and self.evaluation and self.objective and self.current_epoch >= self.objective.steady_from:
            self.schedule.scores[self.current_epoch + 1] = self.settings.eval.merit(self.evaluation.metrics)
        self.scorer = None  # it holds a table of embeddings
        self.trainer.should_stop |= self._is_final and self._stage == "fit"

    def on_test_epoch_start(self) -> None:
        self._start_ranking("test")

    def test_step(self, users: Tensor, batch_idx: int) -> None:
        self._rank(users)

    def on_test_epoch_end(self) -> None:
        self._finish_ranking()

    def on_predict_start(self) -> None:
        self._start_ranking(None)
        seen = self.split.train | self.split.valid | self.split.test
        self._ranker = Ranker(seen, self.split.n_items, self.device, self.settings.eval.batch_size)

    def predict_step(self, users: Tensor, batch_idx: int) -> pl.DataFrame:
        """user, rank, item and score, up to the largest of `eval.k`, among the items that a user has never seen."""
        with self._in_full_precision():
            return lists_frame(self.split, self._ranker, self.scorer, users.numpy(), max(self.settings.eval.cutoffs))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["recsys"] = {
            "split": self.split.split_hash,
            "chosen": dict(self.model.chosen),
            "scores": dict(self.schedule.scores),
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._require_split(checkpoint["recsys"]["split"], "The checkpoint")
        chosen, self.schedule.scores = checkpoint["recsys"]["chosen"], checkpoint["recsys"]["scores"]
        if self.objective is None and self._stage != "fit" and chosen != self.model.chosen:  # the weights go with these
            with building(self.settings):
                self.model = build_model(with_choices(self.settings, chosen), self.split)
            self.model.chosen = chosen
            self.model.register_load_state_dict_post_hook(self._mark_restored)
