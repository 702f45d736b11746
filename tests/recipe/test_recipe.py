"""A tiny run of the training recipe, on generated games. It needs PyTorch, and in part KataGo."""

import lzma
from importlib import import_module

import numpy as np
import pytest
from katago_programs import find_katago
from network_reference import play_random_game
from positions import random_game, to_sgf

from gostyle.analysis.features import GameEncoder
from gostyle.analysis.move_batch import MoveBatch
from gostyle.models.bundle import FILE_FORMAT
from gostyle.models.encoder import TokenEncoder
from gostyle.models.move_heads import PointLossHead
from gostyle.models.move_network import Trunk
from gostyle.storage import open_model_file
from training.outputs import load_outputs
from training.sides import SOURCES_BY_SIZE, Source, load_sides

torch = pytest.importorskip("torch")

RANKS = ["20k", "7d", "5k", "6d"]


def build_header(index):
    black, white = index % 4, (index + 1) % 4
    return {"PB": f"p{black}", "BR": RANKS[black], "PW": f"p{white}", "WR": RANKS[white], "DT": "2018-01-02"}


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data")
    (directory / "train").mkdir()
    for source in SOURCES_BY_SIZE[19]:
        records = [random_game(100 * source + i, 19, 60, **build_header(i)) for i in range(8)]
        (directory / "train" / f"{source.collection}.sgf.xz").write_bytes(lzma.compress(b"".join(records)))
    records = [to_sgf(play_random_game(9, 24, seed), 9, **build_header(seed)) for seed in range(8)]
    (directory / "train" / "ogs9.sgf.xz").write_bytes(lzma.compress(b"".join(records)))
    return directory


def load_component(component_type, path, prefix):
    with open_model_file(path, FILE_FORMAT) as (_, arrays):
        return component_type.from_arrays(arrays, prefix)


def test_folds_keep_each_player_together(data_directory):
    sides = load_sides(data_directory / "train", 19).select_balanced()
    assert len(set(zip(sides.player, sides.fold, strict=True))) == len(set(sides.player)) > 4
    assert set(sides.rank[sides.source == Source.KGS]) == {
        6,
        7,
    }  # kyu ranks in even games are unreliable


@pytest.mark.filterwarnings("ignore:Sparse CSR tensor support")
def test_encoder_recipe_fits_its_training_ranks(data_directory, tmp_path, monkeypatch):
    monkeypatch.setattr("training.encoder.network.EPOCHS", 1)
    monkeypatch.setattr("training.encoder.network.SAMPLED_MOVES", 8)
    monkeypatch.setattr("training.encoder.engine.GAME_LENGTHS", [50])
    import_module("training.encoder.__main__").main([str(data_directory), str(tmp_path), "--device=cpu"])
    encoder = load_component(TokenEncoder, tmp_path / "strength.npz", "encoder")
    sides = load_sides(data_directory / "train", 19).select_balanced()
    outputs = GameEncoder(encoder)(MoveBatch(sides.sample)).strength[:, 0]
    assert np.corrcoef(outputs[:, 2], np.clip(sides.strength, -12, -1))[0, 1] > 0.8
    out_of_fold = load_outputs(tmp_path / "token-outputs-19.npz", sides)
    assert out_of_fold["move_counts"][:, 0].min() > 20
    assert not np.allclose(out_of_fold["outputs"][:, 0, 2], outputs[:, 2], atol=0.05)


def test_move_network_recipe_resumes_and_exports(data_directory, tmp_path, monkeypatch, capsys):
    program, model = find_katago()
    monkeypatch.setattr(torch, "compile", lambda module, **options: module)
    monkeypatch.setattr("training.move_network.point_loss.POINT_LOSS_BATCH", 64)
    labels = import_module("training.move_network.labels")
    recipe = import_module("training.move_network.__main__")
    common = [str(data_directory), str(tmp_path), "--size=9"]
    labels.main([*common, "--games=4", f"--katago={program}", f"--katago-model={model}"])
    assert labels.load_labels(tmp_path, 9).position_counts.tolist() == [25] * 4

    options = ["--device=cpu", "--batch-size=8", "--pretraining-seconds=0.01"]
    recipe.main([*common, *options, "--finetuning-seconds=0.01"])
    first = torch.load(tmp_path / "trunk-9.pt")
    capsys.readouterr()
    recipe.main([*common, *options, f"--finetuning-seconds={first['elapsed_seconds']['finetuning'] + 0.01}"])
    assert "pretraining" not in capsys.readouterr().out
    assert torch.load(tmp_path / "trunk-9.pt")["step_count"] > first["step_count"]

    sides = load_sides(data_directory / "train", 9).select_balanced()
    path = tmp_path / "moves-9.npz"
    outputs = load_component(Trunk, path, "trunk").evaluate_games(sides.sample)
    losses = load_component(PointLossHead, path, "point_loss").predict(outputs.features, outputs.starts)
    assert losses.point_loss.shape == (12 * len(sides),)
    assert np.std(losses, axis=1).min() > 0
