import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
import torch.nn.functional as F
from scipy import stats

import recsys
from recsys.errors import InputError
from recsys.graph.knowledge import NO_LINK, Knowledge, similar_items
from recsys.training.gradient_match import add_matched_gradient
from tests.helpers import dense_ratings, random_graph, ratings, read, write_rows
from tests.models.planted import planted_knowledge
from tests.models.test_textbook import Case

TRIPLES = [
    ("0", "by", "ann"),
    ("0", "in", "drama"),
    ("1", "by", "ann"),
    ("2", "by", "bob"),
    ("3", "after", "0"),
    ("ann", "from", "peru"),
]
TABLE = pl.DataFrame(TRIPLES, ["head", "relation", "tail"], orient="row").with_columns(
    pl.col(end).cast(pl.Int32, strict=False).alias(f"{end}_item") for end in ("head", "tail")
)


def test_the_three_formats_of_a_graph():
    rows = [(user, item[1:], rating) for user, item, rating, _ in ratings()]
    write_rows("kgat/train.txt", rows[:400], "", " ")
    write_rows("kgat/test.txt", rows[400:], "", " ")
    write_rows("kgat/kg_final.txt", [(1, 0, 100), (1, 0, 100), (2, 1, 1)], "", " ")
    write_rows("box/box.inter", rows, "user_id:token,item_id:token,rating:float", "\t")
    write_rows(
        "box/box.kg", [("m.a", 0, "m.z"), ("m.b", 1, "m.a")], "head_id:token,relation_id:token,tail_id:token", "\t"
    )
    write_rows("box/box.link", [(1, "m.a"), (2, "m.b")], "item_id:token,entity_id:token", "\t")
    write_rows("triples.csv", [(0, 100, 1), (1, 1, 2)], "Relation,Tail,Head", ";")
    splits = [
        read("kgat", threshold=4),
        read("box", threshold=4),
        read(write_rows("a.csv", rows, ""), threshold=4, knowledge="triples.csv"),
    ]
    for split in splits:
        one, two = (split.item_ids.index_of(item) for item in "12")
        assert split.knowledge.select("head_item", "relation", "tail_item").rows() == [
            (one, "0", None),
            (two, "1", one),
        ]


def test_data_without_a_graph_gets_a_clear_error(cli):
    assert "needs a knowledge graph" in cli("model=editkg", code=1)
    assert not Path("outputs").exists()
    with pytest.raises(InputError, match="No entity"):
        read(write_rows("a.csv", ratings()), threshold=4, knowledge=str(write_rows("kg.csv", TRIPLES, "")))


def test_items_are_linked_by_npmi_plus_cosine():
    torch.manual_seed(0)
    graph, vectors = random_graph(40, 12, signed=False), torch.randn(12, 3)
    observed = dense_ratings(graph)
    links = similar_items(graph.ratings(), vectors, neighbours=3, threshold=0.2, cosine_weight=0.5, min_common=7)
    for item in range(12):
        similarity = {}
        for other in range(12):
            if other != item and (common := float(observed[:, item] @ observed[:, other])) >= 7:
                npmi = math.log(common / 40 / (observed[:, item].mean() * observed[:, other].mean())) / -math.log(
                    common / 40
                )
                similarity[other] = npmi + 0.5 * float(F.cosine_similarity(vectors[item], vectors[other], dim=0))
        best = sorted((other for other in similarity if similarity[other] > 0.2), key=similarity.get, reverse=True)[:3]
        assert links[item].tolist() == best + [NO_LINK] * (3 - len(best))
    assert 0 < (links == NO_LINK).sum() < 30


def test_attributes_pass_along_links():
    knowledge = Knowledge(TABLE, 4, "auto")
    triples = knowledge.potential(torch.tensor([[NO_LINK], [0], [1], [NO_LINK]])).rows.tolist()
    named = {(knowledge.entity_names[h], knowledge.relation_names[r], knowledge.entity_names[t]) for h, r, t in triples}
    assert named == {("1", "in", "drama"), ("2", "by", "ann"), ("ann", "from", "peru")}


def purified(side, triples, layers):
    heads, relations, tails = triples.rows.T
    joined = F.normalize(torch.cat([side.entities[heads], side.relations[relations], side.entities[tails]], dim=1))
    gates = side.tower(side.first(joined)).sigmoid()
    kept, owner = gates > side.threshold, F.one_hot(heads, len(side.entities)).float().T
    total = x = side.entities
    for _ in range(layers):
        x = (
            owner
            @ ((gates * kept)[:, None] * (x[tails] + side.relations[relations]))
            / (owner @ kept.float() + 1e-9)[:, None]
        )
        total = total + F.normalize(x)
    return total[:9], kept


def test_editkg_equals_its_dense_form():
    case = Case("editkg", random_graph(signed=False, knowledge=TABLE), link_threshold=-1.0, min_common=1, hidden=[6, 4])
    model = case.model.eval()
    model.given.threshold = float(model.given.gates(model.knowledge.primary).detach().quantile(0.3))
    case.draw()
    (given, kept), (generated, _) = (
        purified(model.given, model.knowledge.primary, 2),
        purified(model.generated, model.potential, 2),
    )
    assert 0 < kept.sum() < len(kept) and len(model.potential)
    x = torch.cat([case.table, torch.cat([model.blocks, torch.cat([given, generated], dim=1)])], dim=1)
    z = x + F.normalize(case.adjacency @ x)
    case.check(
        z,
        F.cross_entropy(z[case.users] @ z[7:].T, case.items - 7, label_smoothing=0.85)
        + case.l2(over_negatives=torch.sum),
        tolerance=1e-4,
    )

    side = model.side_loss()
    opposing = [-grad for grad in torch.autograd.grad(side.loss, side.parameters, retain_graph=True)]
    for parameter, grad in zip(side.parameters, opposing, strict=True):
        parameter.grad = grad.clone()
    add_matched_gradient(*side)
    torch.testing.assert_close([parameter.grad for parameter in side.parameters], opposing)


def gate_auc(edits, kinds, kind):
    gates = edits.filter(pl.col("edit").is_in(["kept", "deleted"])).join(kinds, on=["item", "relation", "attribute"])
    useful, bad = (gates.filter(kind=name)["gate"].to_numpy() for name in ("useful", kind))
    return stats.mannwhitneyu(useful, bad).statistic / (len(useful) * len(bad))


@pytest.mark.slow
def test_gates_rank_false_and_irrelevant_triples_below_useful_ones(capsys):
    data, kinds = planted_knowledge()
    aucs = []
    for prior in (0.0, 1.0):
        trained = recsys.fit(
            "editkg",
            data,
            {"trainer.max_epochs": 15, "model.completion_epochs": 100},
            optim={"batch_size": 256, "schedule": "constant", "beta2": 0.999, "eps": 1e-8},
            completion_prior=prior,
        )
        aucs.append({kind: float(gate_auc(trained.edits(), kinds, kind)) for kind in ("false", "irrelevant")})
    with capsys.disabled():
        print("AUC of the gates, as published and with the prior:", aucs)
    assert aucs[0]["irrelevant"] > 0.9  # as published, they do not see that a plausible triple is false
    assert min(aucs[1].values()) > 0.65


def test_the_edits_reach_a_file_and_the_report(cli):
    brief = {"trainer.max_epochs": 1, "model.completion_epochs": 1}
    trained = recsys.fit("editkg", planted_knowledge(users=60, items=120)[0], brief)
    trained.save("run")
    cli("recommend", "run", "--edits", "edits.parquet")
    assert pl.read_parquet("edits.parquet").equals(trained.edits())
    cli("report", "run", "--out", "report")
    assert Path("report/plots/dataframe-attributes-editkg.pdf").stat().st_size > 1000


@pytest.mark.parametrize("switch", ["generator", "deleter", "completion", "gradient_match"])
def test_each_ablation_changes_what_is_learnt(switch):
    data = planted_knowledge()[0]
    brief = {
        "trainer.max_epochs": 2,
        "optim.batch_size": 512,
        "model.link_threshold": 0.3,
        "model.min_common": 1,
        "eval.every": 2,
    }
    whole, ablated = (recsys.fit("editkg", data, brief, **{switch: state}).edits() for state in (True, False))
    assert not np.array_equal(whole["gate"], ablated["gate"])
    assert switch != "deleter" or set(ablated["edit"]) == {"kept", "added"}
    assert switch != "generator" or set(ablated["edit"]) <= {"kept", "deleted"}
