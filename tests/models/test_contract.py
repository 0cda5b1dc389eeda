import pytest
import torch

import recsys
from recsys.runs.folder import hash_weights
from recsys.testing import ModelContract
from tests.helpers import ROOT, SMALL, data_by_time, is_solved, own_models, settings_for
from tests.models.planted import planted_knowledge

EPOCHS = {"sigformer": 20, "pinsage": 8, "dfgnn": 10, "editkg": 10, "neumf": 10}  # enough to beat popularity


def contract(name):
    class Contract(ModelContract):
        model, is_small = name, True  # small data will do wherever the model need not be good
        settings = {"trainer.max_epochs": min(EPOCHS.get(name, 6), settings_for(model=name).trainer.max_epochs)}  # noqa: RUF012
        brief = {"trainer.max_epochs": 2} | ({} if is_solved(name) else {"optim.batch_size": 1024})

        def data(self):
            if name == "editkg":
                return planted_knowledge(**({"users": 60, "items": 120} if self.is_small else {}))[0]
            if name == "recent_popularity":
                return data_by_time()
            return recsys.load_data("demo", SMALL) if self.is_small else super().data()

        def test_beats_popularity(self):
            self.is_small = False
            super().test_beats_popularity()

        @pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
        def test_cuda_repeats_itself_and_agrees_with_the_cpu(self):
            self.is_small = False
            first, second = (self.fit(changes={"trainer.accelerator": "gpu"}) for _ in range(2))
            assert hash_weights(first.model.state_dict()) == hash_weights(second.model.state_dict())
            with torch.no_grad():
                on_cpu = first.model.cpu().scorer()(torch.arange(first.split.n_users))
            torch.testing.assert_close(self.scores(second), on_cpu, atol=1e-3, rtol=1e-3)
            trained_on_cpu = self.fit(changes={"trainer.accelerator": "cpu"})  # dropout draws differ between devices
            assert first.metrics["test"]["recall@20"] == pytest.approx(
                trained_on_cpu.metrics["test"]["recall@20"], abs=0.03
            )

    if name.endswith("popularity"):
        Contract.test_beats_popularity = None
    return Contract


for shipped in own_models():
    globals()[f"Test_{shipped}"] = contract(shipped)


class TestTheExampleOfTheDocs(ModelContract):
    model = "soft_signs"
    config_dir = ROOT / "docs" / "example"
    settings = {"trainer.max_epochs": 10}  # noqa: RUF012
