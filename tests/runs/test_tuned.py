import pytest
import yaml

import recsys
from recsys.runs.tuned import PAPERS, apply_tuned
from recsys.settings.places import CONF, options
from tests.helpers import settings_for

SHIPPED = {name: yaml.safe_load(path.read_text()) for name, path in options("tuned").items()}


@pytest.mark.parametrize("model", yaml.safe_load((CONF / PAPERS).read_text()))
def test_a_papers_settings_apply_below_the_command_line(model):
    settings, record = apply_tuned(settings_for({"tuned": "paper", "optim.lr": 0.123}, model=model), None)
    assert settings.optim.lr == 0.123
    assert record["settings"] and record["settings"].items() <= settings.flat().items()


def test_lightgcn_as_in_its_paper_and_a_model_with_none():
    optim = apply_tuned(settings_for({"tuned": "paper"}, model="lightgcn"), None)[0].optim
    assert (optim.lr, optim.batch_size, optim.l2) == (1e-3, 2048, 1e-4)
    with pytest.raises(recsys.InputError, match="For wmf, use tuned=false"):
        apply_tuned(settings_for({"tuned": "paper"}, model="wmf"), None)


def test_every_shipped_file_suits_its_model():
    for tuned in SHIPPED.values():
        settings = settings_for(model=tuned["model"]).changed(tuned["settings"])
        assert (settings.loss.name, settings.sampler.name) == (tuned["loss"], tuned["sampler"])


def test_a_shipped_file_gives_its_validation_figure(real_data):
    trained = recsys.fit("ease", recsys.load_data("amazon_music", data_dir=real_data, download=False))
    assert trained.tuned["file"] == "ease_amazon_music.yaml"
    assert trained.metrics["valid"]["ndcg@20"] == pytest.approx(SHIPPED["ease_amazon_music"]["validation"], abs=2e-4)
