import pytest

from chunker import InputError
from chunker_agents.recipes import load_recipe


def test_the_command_line_overrides_a_file_which_overrides_the_size(tmp_path):
    text = 'recipe = "coqa"\r\nsize = "paper"\r\nbatch = 16\r\nsteps = 5\r\n'
    (file := tmp_path / "mine.toml").write_bytes(text.encode("utf-8-sig"))
    name, recipe = load_recipe(str(file), {"steps": 7})
    assert (name, recipe.labels, recipe.batch, recipe.steps) == ("coqa", ("kind",), 16, 7)
    assert (recipe.length, recipe.reads, recipe.reward_name) == (512, 6, "paper")


def test_a_dotted_key_changes_one_setting_of_its_table(tmp_path):
    (file := tmp_path / "mine.toml").write_text('recipe = "policy"\n[ppo]\nminibatches = 2')
    _, recipe = load_recipe(str(file), {"ppo.epochs": 1})
    assert (recipe.ppo.epochs, recipe.ppo.minibatches, recipe.ppo.gae_lambda) == (1, 2, 0.8)


@pytest.mark.parametrize(
    ("name", "overrides", "cause"),
    [
        ("quac", {"learning_rte": 1}, "no setting learning_rte: did you mean learning_rate"),
        ("policy", {"ppo.epoch": 1}, r"no setting ppo\.epoch: did you mean ppo\.epochs"),
        ("coqa", {"agent": "ppo"}, "coqa has no setting agent"),
        ("coqa", {"batch": 0}, "batch: .*greater than 0"),
        ("policy", {"window": 100}, "window: .*multiple of 16"),
        ("policy", {"size": "paper"}, "size of policy is small"),
        ("squad", {}, "unknown recipe squad"),
    ],
)
def test_a_bad_setting_is_named(name, overrides, cause):
    with pytest.raises(InputError, match=cause):
        load_recipe(name, overrides)
