import json
import shutil

import numpy as np
import pytest
import torch

from chunker import ModelError
from chunker.navigator.modules import NavigatorModules
from chunker.navigator.navigator import DEFAULT, Navigator, Settings
from chunker.reading.assessment import INPUT_SHAPES
from chunker.reading.episode import Episode
from chunker.reading.loop import ReadingLoop
from chunker.reading.observation import observe
from chunker.reading.policies import top_k
from chunker.reading.spans import CANDIDATES

LATER = ("words.", "value.review.")


@pytest.fixture
def value():
    torch.manual_seed(0)
    return NavigatorModules(Settings("toy")).value.eval()


@pytest.fixture
def inputs():
    torch.manual_seed(1)
    random = {name: torch.randn(1, *shape) for name, shape in INPUT_SHAPES.items()}
    return random | {"real": torch.ones_like(random["real"]), "agreement": torch.eye(120)[None]}


def test_a_verdict_depends_on_no_later_read(value, inputs):
    before = value(**inputs)
    for name in ("chunks", "profiles", "spans"):
        inputs[name][:, 3:] += 1
    for old, new in zip(before, value(**inputs), strict=True):
        torch.testing.assert_close(old[:, :3], new[:, :3])
        assert not torch.allclose(old[:, 3:], new[:, 3:])


def test_the_keywords_and_position_weights_reach_the_chunk_value(value, inputs):
    inputs["keywords"].requires_grad_()
    value(**inputs)[1][0, 0].backward()
    assert inputs["keywords"].grad.abs().sum() > 0
    assert value.position_weights.grad.abs().sum() > 0


def test_candidates_that_agree_pool_their_votes(value, inputs):
    apart = value(**inputs)[0][0, 1]
    inputs["agreement"][0, 0, CANDIDATES] = inputs["agreement"][0, CANDIDATES, 0] = 1
    pooled = value(**inputs)[0][0, 1]
    assert pooled[0].item() == pytest.approx((apart[0] + apart[CANDIDATES]).item(), abs=1e-5)


def test_the_exported_networks_agree_with_pytorch(reader, lighthouse):
    exported = reader.loop.navigator
    live = NavigatorModules.load(DEFAULT).live(exported.settings, exported.lexicon)
    seen = []
    for navigator in (exported, live):
        loop = ReadingLoop(reader.loop.head, navigator)
        search = loop.search("Who made the lenses?", (lighthouse.read_text(),))
        loop.run([episode := Episode(search, top_k(3).actions, 0.01)], top_k(3))
        (logits,) = navigator.policy(observations=observe(episode)[None])
        seen.append([search.probabilities, episode.assessment.scores.ravel(), logits[0]])
    np.testing.assert_allclose(*map(np.concatenate, seen), atol=1e-3)


def test_the_shipped_navigator_is_small_and_holds_no_pickle():
    files = [file for file in DEFAULT.iterdir() if file.is_file()]
    assert {file.suffix for file in files} == {".json", ".safetensors"}
    assert sum(file.stat().st_size for file in files) < 2_000_000


@pytest.mark.parametrize("name", ["chunker.json", "lexicon.json", "weights.safetensors"])
def test_a_damaged_folder_is_refused(tmp_path, name):
    folder = shutil.copytree(DEFAULT, tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:40])
    with pytest.raises(ModelError, match="damaged"):
        Navigator.load(folder)


def test_a_folder_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "chunker.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ModelError, match="later release"):
        Navigator.load(tmp_path)


def test_weights_from_before_the_review_give_the_scores_that_they_did(value, inputs):
    before = value(**inputs)
    old = {name: w for name, w in value.state_dict().items() if not name.startswith("review.")}
    (reviewed := NavigatorModules.load(DEFAULT).value).load_state_dict(old)
    inputs["details"] += 1
    torch.testing.assert_close(reviewed(**inputs), before)
