"""What users stored with any release opens whole, and a new pickle names nothing private."""

import importlib
import io
import lzma
import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from resample_fast import ensemble
from resample_fast import over_sampling as over
from resample_fast._core import saving
from tests.extend.test_own_samplers import SAMPLERS as OWN_SAMPLERS
from tests.saved.models import X, facts, fitted_models, y
from tests.utils.test_contract import SAMPLERS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
STORED = {
    f"{path.name.partition('.')[0]}: {name}": entry
    for path in sorted(Path(__file__).parent.glob("format_*.pickle.xz"))
    for name, entry in pickle.loads(lzma.decompress(path.read_bytes())).items()
}


def assert_same_facts(model, expected):
    for found, wanted in zip(facts(model), expected, strict=True):
        assert_allclose(found, wanted, rtol=1e-12)


def names_in(data):
    names = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            names.add((module, name))
            return super().find_class(module, name)

    Noting(io.BytesIO(data)).load()
    return names


def assert_nothing_private(model):
    for module, name in names_in(pickle.dumps(model)):
        assert module.partition(".")[0] not in ("functools", "builtins"), name
        if module.startswith("resample_fast"):
            public = importlib.import_module(module.partition("._")[0])
            assert name in public.__all__, f"{module}.{name}"


def test_every_format_has_stored_models():
    assert {name.partition(":")[0] for name in STORED} == {f"format_{n + 1}" for n in range(saving.FORMAT)}


@pytest.mark.parametrize("name", STORED)
def test_a_stored_model_opens_whole(name):
    data, expected = STORED[name]
    model = pickle.loads(data)
    for loaded in (model, pickle.loads(pickle.dumps(model))):
        assert_same_facts(loaded, expected)
    assert_nothing_private(model)
    assert repr(clone(model)) == repr(model)
    model.fit(X, y > 0)


def test_stumps_from_format_1_still_become_trees():
    model = pickle.loads(STORED["format_1: easy"][0])
    (tree,) = model.estimators_[0][-1].estimators_
    assert_allclose(tree.predict(X), model.estimators_[0].predict(X))


@pytest.mark.parametrize("sampler", [*SAMPLERS, *OWN_SAMPLERS], ids=lambda sampler: type(sampler).__name__)
def test_a_fitted_sampler_names_only_public_classes(sampler):
    sampler = clone(sampler)
    sampler.fit_resample(X, y)
    assert_nothing_private(sampler)
    assert_same_facts(pickle.loads(pickle.dumps(sampler)), facts(sampler))


def test_so_does_every_other_model():
    others = [
        getattr(ensemble, name)(n_estimators=3) for name in ensemble.__all__ if name.endswith("Classifier")
    ]
    for model in [*dict(fitted_models()).values(), *(model.fit(X, y > 0) for model in others)]:
        assert_nothing_private(model)


def test_a_pipeline_asks_to_trust_four_of_our_types():
    names = names_in(pickle.dumps(dict(fitted_models())["pipeline"]))
    ours = {name for module, name in names if module.startswith("resample_fast")}
    assert ours == {"Pipeline", "SMOTE", "NearestNeighbors", "Provenance"}


def test_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(saving, "FORMAT", 99)
        data = pickle.dumps(over.SMOTE())
    with pytest.raises(ValueError, match=r"SMOTE was saved in format 99.*upgrade"):
        pickle.loads(data)
