"""Our results beside those that papers have published."""

from recsys.reporting.cells import name_cell, result_cell
from recsys.reporting.comparison import Comparison
from recsys.reporting.document import CUT_SHORT, Cell, Table, number
from recsys.reporting.published import Published, published
from recsys.reporting.words import model_label


def published_tables(comparison: Comparison) -> list[Table]:
    dataset = comparison.example.manifest["dataset"]
    if dataset["synthetic"] or comparison.example.perturbation:
        return []
    return [_beside(comparison, paper) for paper in published(dataset["name"])]


def _beside(comparison: Comparison, paper: Published) -> Table:
    metrics, rows = list(next(iter(paper.results.values()))), []
    for model, quoted in paper.results.items():
        rows.append(
            [
                Cell(model, words=model_label(model, None)),
                Cell("quoted"),
                *(number(quoted[metric]) for metric in metrics),
            ]
        )
        for row in comparison.rows:
            run = row.example
            if run.settings.model.name == model and run.settings.graph.edges == "likes" and not run.is_given:
                ours = [row.chosen.mean("test", metric) for metric in metrics]
                rows.append(
                    [
                        name_cell(row),
                        Cell("ours"),
                        *(result_cell(row.chosen, metric) for metric in metrics),
                    ]
                )
                gaps = (value - quoted[metric] for value, metric in zip(ours, metrics, strict=True))
                rows.append(
                    [Cell(row.name, words=row.label), Cell("difference"), *(number(gap, "+.4f") for gap in gaps)]
                )
    dataset = comparison.example.manifest["dataset"]
    mismatches = [
        f"{name} {dataset[name]:,} against {paper.sizes[name]:,}"
        for name in ("users", "items", "edges")
        if dataset[name] != paper.sizes[name]
    ]
    if abs(dataset["dislike_share"] - paper.sizes["dislike_share"]) > 0.01:
        mismatches.append(f"dislikes {dataset['dislike_share']:.1%} against {paper.sizes['dislike_share']:.1%}")
    legend = [
        f"The data's counts do NOT match the published ones: {'; '.join(mismatches)}."
        if mismatches
        else "The data's counts match the published ones.",
        f"Quoted from {paper.citation}. Its protocol: {paper.protocol}.",
        f"Ours: split {dataset['split']}; {comparison.example.settings.protocol_in_words()}.",
        *filter(None, [paper.caveat]),
        *[f"{CUT_SHORT} Training was cut short."] * any(cell.cut_short for row in rows for cell in row),
    ]
    header = ["Model", "Figure", *map(comparison.metric_title, metrics)]
    title = f"{comparison.label} beside the {paper.source}"
    return Table("published", title, header, rows, legend=legend, topic="Published figures", text_columns=2)
