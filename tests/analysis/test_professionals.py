import numpy as np

from gostyle.analysis.style import professionals
from gostyle.analysis.style.professionals import find_similar_professionals, load_bundled_professionals
from gostyle.analysis.style.space import load_bundled_space


def simulate_vectors(monkeypatch, coordinates, game_count, seed=0):
    """Return game vectors scattered around `coordinates` with the variance of one player's games."""
    monkeypatch.setattr(professionals, "compute_corrected_mean", lambda vectors: vectors.mean(axis=0))
    noise = np.random.default_rng(seed).normal(size=(game_count, len(coordinates)))
    return (coordinates + noise) @ np.linalg.pinv(load_bundled_space().directions)


def test_many_games_name_own_professional_first_and_fill_both_lists_in_order(monkeypatch):
    bundled = load_bundled_professionals()
    similar = find_similar_professionals(simulate_vectors(monkeypatch, bundled.coordinates[7], 5000))
    assert similar.nearest[0].name == bundled.names[7]
    assert len(similar.nearest) >= 3 and len(similar.most_different) >= 1
    cosines = [other.similarity for other in similar.nearest + similar.most_different[::-1]]
    assert cosines == sorted(cosines, reverse=True)
    assert similar.n_professionals == len(bundled.names) >= 200


def test_few_games_of_average_player_name_nobody(monkeypatch):
    origin = np.zeros_like(load_bundled_professionals().coordinates[0])
    results = [
        find_similar_professionals(simulate_vectors(monkeypatch, origin, 3, seed)) for seed in range(10)
    ]
    assert not any(similar.nearest for similar in results)
