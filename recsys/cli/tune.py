from argparse import Namespace
from typing import Any

from recsys.cli.overrides import single_settings


def run(options: Namespace) -> int:
    settings = single_settings(options.overrides, options.config_dir)
    from recsys.cli import terminal
    from recsys.data.prepare import prepare
    from recsys.runs.tuning import Study

    split = prepare(settings)
    terminal.show_data(split)
    terminal.show_device(settings)
    study, select, tried = Study(settings, split), settings.eval.select, []

    def show_trial(trial: Any) -> None:
        tried.append(trial)
        values = " ".join(f"{key}={x:.3g}" if isinstance(x, float) else f"{key}={x}" for key, x in trial.params.items())
        result = trial.user_attrs.get("error") or f"valid {select} {trial.value:.4f}"
        terminal.say(f"Trial {trial.number}: {result}{' (pruned)' * (trial.state.name == 'PRUNED')}  {values}")

    with terminal.progress_bar(settings, "trial") as observer:
        winner = study.run(show_trial, observer)
    if not tried:
        terminal.say(
            "This study is over. A higher tune.trials or tune.minutes continues it, if settings are left to try."
        )
    terminal.say(
        f"\nBest of {winner.trials} trials in {winner.minutes:g} minutes: valid {select} {winner.validation:.4f}",
        "bold",
    )
    terminal.say(" ".join(f"{key}={value}" for key, value in winner.settings.items()))
    if edges := study.on_edge(winner):
        remedy = f"A wider one may do better: set search.{edges[0]}.low or .high."
        terminal.say(f"At an end of the range searched: {', '.join(edges)}. {remedy}", "yellow")
    terminal.say(f"Written to {study.winner_file}. To use it, add --config-dir {study.path} or copy it to conf/tuned/.")
    return 0
