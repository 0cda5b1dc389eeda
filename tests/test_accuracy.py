"""With default settings on real data. The quick ones run in CI."""

import pytest

import recsys

SLOW = pytest.mark.slow


def recall(model, data, **settings):
    return recsys.fit(model, data, tuned=False, **settings).metrics["test"]["recall@20"]


@pytest.mark.parametrize(
    ("model", "least"),
    [
        ("lightgcn", 0.28),
        ("sigrec", 0.29),
        ("best", 0.31),
        *(
            pytest.param(*case, marks=SLOW)
            for case in [
                ("siren", 0.28),
                ("lsgrec", 0.24),
                ("pone_gnn", 0.24),
                ("dfgnn", 0.24),
                ("chebycf", 0.26),
                ("sgl", 0.28),
                ("bprmf", 0.24),
                ("ngcf", 0.24),
                ("dgcf", 0.24),
                ("neumf", 0.17),
            ]
        ),
    ],
)
def test_amazon_music(real_data, model, least):
    assert recall(model, recsys.load_data("amazon_music", data_dir=real_data, download=False)) >= least


def test_sigrec_where_dislikes_dominate(real_data):
    assert recall("sigrec", recsys.load_data(real_data / "kuairec", threshold=1)) >= 0.9 * 0.0889  # popularity's


def test_popularity_on_irgans_split_is_the_published_figure(real_data):
    data = recsys.load_data("ml_100k", data_dir=real_data, download=False, fold=1)
    trained = recsys.fit("popularity", data, {"eval.mask_dislikes": False, "refit": True, "eval.k": [5]})
    assert (trained.metrics["test"]["precision@5"], len(trained.per_user)) == (pytest.approx(0.2338, abs=5e-5), 456)
