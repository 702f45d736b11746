import numpy as np
from example_games import build_random_records, build_variant_record, read_example_games
from positions import random_game

import gostyle
from gostyle.analysis import move_batch
from gostyle.analysis.features import GameEncoder, extract_features
from gostyle.analysis.move_batch import MoveBatch, extract_game_features
from gostyle.analysis.selection import filter_games
from gostyle.analysis.style.space import load_bundled_space
from gostyle.analysis.traits import count_traits
from gostyle.models.encoder import load_bundled_encoder


def extract_from_records(records, *extractors):
    selection = filter_games(gostyle.read_games(records).played_by("a"), (19, 9))
    return extract_features(selection, GameEncoder(load_bundled_encoder(), by_phase=True), extractors)


def test_batch_keys_match_scan():
    sample = gostyle.concatenate(
        [read_example_games(), build_random_records(3)]
    ).both_sides()  # with handicaps and passes
    batch, scan = MoveBatch(sample), gostyle.scan(sample)
    for name in "game", "move_number", "row", "col":
        np.testing.assert_array_equal(getattr(batch, name), getattr(scan, name)[scan.own])
    np.testing.assert_array_equal(batch.shape_keys, scan.keys[scan.own])


def test_nested_results_are_concatenated_in_game_order(monkeypatch):
    sample, extractor = read_example_games().both_sides(), load_bundled_space().extract_features
    expected = extractor(MoveBatch(sample))
    monkeypatch.setattr(move_batch, "BATCH_MOVES", 500)
    actual = extract_game_features(sample, [extractor], workers=2)[extractor]
    np.testing.assert_array_equal(actual.traits.hits, expected.traits.hits)
    np.testing.assert_allclose(actual.fingerprints.vectors, expected.fingerprints.vectors, atol=1e-5)


def test_repeated_extractor_runs_once_on_shared_batch():
    batches = []

    def record_batch(batch):
        batches.append(batch)
        return count_traits(batch)

    extractors = [record_batch, record_batch, lambda batch: record_batch(batch)]
    extract_game_features(read_example_games().both_sides(), extractors, workers=1)
    assert len(batches) == 2 and batches[0] is batches[1]


def test_phase_move_counts_sum_to_whole_game():
    move_counts = extract_from_records(build_variant_record(0, PB="a")).encoded.move_counts
    assert move_counts.tolist() == [[85, 25, 50, 10]]


def test_results_cover_only_usable_19x19_games():
    records = [
        random_game(0, 9, 40, PB="a"),
        build_random_records(1, PB="a"),
        build_variant_record(0, PB="a"),
    ]
    features = extract_from_records(records, count_traits)
    assert features.selection.games.sizes.tolist() == [9, 19]
    assert features.selection.exclusion_counts == {"not human play": 1}
    expected = extract_from_records(records[2], count_traits)[count_traits]
    np.testing.assert_array_equal(features[count_traits].hits, expected.hits)


def test_9x9_selection_has_empty_results():
    extractor = load_bundled_space().extract_features
    features = extract_from_records(random_game(0, 9, 40, PB="a"), extractor)
    assert features.is_human
    assert len(features.games) == len(features.encoded.strength) == len(features[extractor].traits.hits) == 0
