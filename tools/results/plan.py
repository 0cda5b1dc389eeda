"""Every experiment of docs/results.md and docs/studies.md, with the budget of its search."""

from dataclasses import dataclass
from pathlib import Path

RESULTS = Path("outputs/results")
SEEDS = "seed=0,1,2"

EIGHT = "bprmf neumf ngcf dgcf lightgcn sgl siren sigrec"
SIMPLE = "popularity itemknn ease wmf"
ALL = f"{SIMPLE} eals {EIGHT} pinsage xsimgcl sigformer lsgrec pone_gnn dfgnn chebycf signed_filter"
QUICK = f"{SIMPLE} bprmf lightgcn siren sigrec lsgrec signed_filter"


@dataclass(frozen=True)
class Benchmark:
    """Models that are compared on one split. Each gets the same number of trials of `tune`."""

    dataset: str
    models: str
    trials: int
    split: str = ""  # Overrides that change the split, and so apply to the search too.
    testing: str = ""  # Overrides that apply only to the final runs.

    @property
    def command(self) -> str:
        models = ",".join(self.models.split())
        return " ".join(filter(None, [f"-m model={models} dataset={self.dataset}", self.split, self.testing, SEEDS]))


BENCHMARKS = [
    Benchmark("amazon_music", ALL, 12),
    Benchmark("kuairec", ALL, 12),
    Benchmark("kuairand", ALL, 8),
    Benchmark("epinions", f"{QUICK} xsimgcl chebycf", 6),
    Benchmark("coat", QUICK, 12, testing="eval.k=5"),
    Benchmark("ml_100k", f"{QUICK} recent_popularity", 8, split="split=time", testing="refit=true"),
    Benchmark("gowalla", "popularity lightgcn signed_filter", 6, testing="refit=true"),
    Benchmark("yelp2018", "popularity lightgcn signed_filter", 6, testing="refit=true"),
    Benchmark("ml_1m", "popularity lightgcn siren sigrec pone_gnn signed_filter", 3, "dataset.fold=1", "refit=true"),
    Benchmark("amazon_book_part", EIGHT, 3),
]

ABLATIONS = "model=sigrec_no_negative_encoder,sigrec_no_sign_loss,lightgcn_wide"
IRGANS_SPLIT = "dataset=ml_100k dataset.fold=1 eval.mask_dislikes=false refit=true eval.k=5 tuned=false"

# By the name of its folder, each command that is not a benchmark's.
STUDIES = {
    "graphs": "+sweep=edges dataset=amazon_music,kuairand,amazon_book_part",
    "ablations": f"+sweep=ablation {ABLATIONS} dataset=amazon_music,kuairand,amazon_book_part",
    "margin": "+sweep=margin dataset=amazon_music,amazon_book_part model.margin=0.3,0.5,0.7,0.9",
    "layers": "+sweep=layers dataset=amazon_music,amazon_book_part",
    "threshold": "+sweep=threshold dataset=amazon_music",
    "limit": "-m model=best dataset=amazon_music eval.max_dislike_rate=null,0.2,0.16,0.12",
    "chebycf": "-m model=chebycf dataset=gowalla tuned=paper refit=true",
    "samplers": "+sweep=samplers dataset=ml_1m",
    "irgan_popularity": f"-m {IRGANS_SPLIT} model=popularity",
    "irgan_dns": f"-m {IRGANS_SPLIT} model=bprmf sampler=dns {SEEDS}",
    "irgan_generator": f"-m {IRGANS_SPLIT} model=bprmf sampler=irgan sampler.role=generator {SEEDS}",
    "features": f"-m model=pinsage dataset=ml_100k model.use_features=false,true {SEEDS}",
    "knowledge": f"-m model=editkg,editkg_control,lightgcn dataset=ml_100k {SEEDS}",
}
COMMANDS = {benchmark.dataset: benchmark.command for benchmark in BENCHMARKS} | STUDIES
