"""Values, times and features on their way from a file to a model, and titles on theirs to a list."""

import gc
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

import recsys
from recsys.graph.signed import training_graph
from tests.helpers import UNTRACKED, ratings, report_tables, settings_for, write_rows

ROWS = ratings()
ITEMS = pl.DataFrame({"item": [f"i{at}" for at in range(29, 0, -1)]}).with_columns(
    title="The " + pl.col("item"), genre=pl.col("item").str.slice(-1).replace_strict({"0": "round"}, default="other")
)
BRIEF = {"trainer.max_epochs": 1, "model.walks": 5}


@pytest.fixture
def data():
    return recsys.load_data(write_rows("a.csv", ROWS), threshold=4, items=ITEMS)


@pytest.mark.parametrize(("signed", "edges"), [(True, "likes"), (False, "likes"), (False, "all_plus_noise")])
def test_each_edge_of_the_graph_has_its_own_value_and_time(data, signed, edges):
    split = data.split
    graph = training_graph(split, settings_for({"graph.edges": edges}), signed)
    pairs = zip(split.user_ids.gather(graph.users.numpy()), split.item_ids.gather(graph.items.numpy()), strict=True)
    found = dict(zip(pairs, zip(graph.values.tolist(), graph.times.tolist(), strict=True), strict=True))
    train = {row[:2] for row in split.frame("train").rows() if signed or edges != "likes" or row[2] >= 4}
    assert {pair: found[pair] for pair in train} == {row[:2]: row[2:] for row in ROWS if row[:2] in train}
    assert (len(found) > len(train)) == ("noise" in edges)
    round_ones = graph.item_features[:, graph.item_feature_names.index("genre=round")].nonzero()[:, 0]
    assert (split.item_ids.gather(round_ones.numpy()).to_list(), graph.user_features) == (["i10", "i20"], None)


def test_no_held_out_time_can_be_reached_from_the_graph(data):
    split, seen, reachable = data.split, set(), set()
    waiting = [training_graph(split, settings_for({"graph.edges": "all_plus_noise"}), False)]
    while waiting:
        if id(thing := waiting.pop()) in seen or isinstance(thing, type):
            continue
        seen.add(id(thing))
        if isinstance(thing, np.ndarray | torch.Tensor):
            reachable |= set(thing.flatten().tolist())
            waiting.append(getattr(thing, "base", None))
        elif not callable(thing) or isinstance(thing, torch.nn.Module):
            waiting += gc.get_referents(thing)
    assert set(split.train.times) <= reachable and not reachable & {*split.valid.times, *split.test.times}


def test_recommend_gives_titles(cli, data):
    recsys.fit("ease", data).save("run")
    lists = recsys.load("run").recommend(k=30)
    assert lists["title"].to_list() == [None if item == "i0" else f"The {item}" for item in lists["item"]]
    assert f"The {lists['item'][0]}" in cli("recommend", "run", "--user", lists["user"][0])


def test_pinsage_adds_a_projection_of_the_features_to_each_items_id(data):
    model = recsys.fit("pinsage", data, BRIEF, layers=0).model
    features = torch.nn.functional.normalize(torch.from_numpy(data.split.items.values))
    inputs = model.table.weight + torch.cat([torch.zeros(40, 64), features @ model.from_features["of_items"].weight.T])
    torch.testing.assert_close(model(), model.output(inputs))
    assert not recsys.fit("pinsage", data, BRIEF, use_features=False).model.from_features


def test_other_features_make_another_setting_only_for_a_model_that_reads_them(data):
    for name, one in (("with", data), ("without", recsys.load_data("a.csv", threshold=4))):
        recsys.fit("pinsage", one, BRIEF).save(f"runs/pinsage-{name}")
        recsys.fit("ease", one).save(f"runs/ease-{name}")
    tables = report_tables("runs")
    assert {row[1].text for row in tables["settings"].rows} == {
        "data.items=None",
        f"data.items={data.split.hashes['items']}",
    }
    assert [Path(row[0].text).name for row in tables["left-out"].rows] == ["ease-with"]


def test_movielens_recommends_by_title(cli, real_data):
    cli("model=ease", "dataset=ml_100k", f"data_dir={real_data}", "dataset.download=false", "run_dir=run", UNTRACKED)
    assert set(recsys.load("run").recommend(k=50).filter(item="50")["title"]) == {"Star Wars"}
