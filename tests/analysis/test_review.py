import json
from dataclasses import replace

import numpy as np
import pytest
from network_reference import play_random_game

from gostyle import Games
from gostyle.analysis.evaluation import evaluate_sample
from gostyle.analysis.review import (
    CANDIDATE_COUNT,
    REVIEW_LENGTH,
    find_decided_rows,
    select_review_moves,
    select_varied_rows,
)

OWN_MOVES = 60


def make_evaluation(game_count=1, side=0, **header):
    """Return an evaluation of even positions, in which no two moves 6 apart are close on the board."""
    records = [{"moves": play_random_game(19, 2 * OWN_MOVES), "komi": 0, **header}] * game_count
    evaluation = evaluate_sample(Games.from_moves(records).both_sides()[side::2], workers=1)
    rows, cols = np.divmod(np.arange(len(evaluation), dtype=np.int32) % OWN_MOVES // 3, 5)
    return replace(
        evaluation,
        row=4 * rows,
        col=4 * cols,
        suggested_row=4 * rows + 1,
        suggested_col=4 * cols,
        point_loss=np.full(len(evaluation), 5, np.float32),
        score_lead=np.zeros(len(evaluation), np.float32),
    )


def test_one_missed_point_is_selected_once_for_each_game():
    evaluation = make_evaluation(2)
    evaluation.suggested_row[:], evaluation.suggested_col[:] = 18, 18
    assert select_varied_rows(evaluation, range(len(evaluation)), 10) == [0, OWN_MOVES]


def test_consecutive_moves_and_moves_of_one_fight_are_selected_once():
    evaluation = make_evaluation()
    for row in (11, 40):  # next to row 2, but only row 11 is within 20 moves of it
        evaluation.row[row], evaluation.col[row] = evaluation.row[2] + 1, evaluation.col[2] + 2
    assert select_varied_rows(evaluation, [2, 3, 11, 40, 6], 10) == [2, 40, 6]


def test_one_game_does_not_fill_the_selection():
    evaluation = make_evaluation(7)
    rows = select_varied_rows(evaluation, range(len(evaluation)), 10)
    assert np.bincount(evaluation.game[rows]).tolist() == [3, 3, 3, 1]


def test_move_that_equals_its_suggestion_is_not_selected():
    evaluation = make_evaluation()
    evaluation.suggested_row[0] = evaluation.row[0]
    assert select_varied_rows(evaluation, [0, 9], 2) == [9]


def test_decided_moves_come_last_and_only_if_allowed():
    evaluation = make_evaluation()
    evaluation.score_lead[[0, 9, 18]] = -80, 80, 80
    evaluation.point_loss[18] = 70  # throws away a won game
    assert select_varied_rows(evaluation, [0, 9, 18, 27], 3) == [18, 27]
    assert select_varied_rows(evaluation, [0, 9, 18, 27], 3, allow_decided=True) == [18, 27, 0]


@pytest.mark.parametrize(("side", "lead"), [(0, 70), (1, -70)])
def test_komi_and_early_handicap_do_not_count_as_a_lead(side, lead):
    setup = [("B", point) for _, point in play_random_game(19, 2 * OWN_MOVES + 5)[-5:]]
    for header, expected in [({}, True), ({"komi": 60}, False), ({"handicap": 5, "setup": setup}, False)]:
        evaluation = make_evaluation(side=side, **header)
        evaluation.score_lead[:] = lead
        assert find_decided_rows(evaluation)[0] == expected


def test_review_starts_with_the_costliest_move_that_has_a_trusted_suggestion():
    evaluation = make_evaluation()
    evaluation.improvement_probability[:] = 0.1
    evaluation.improvement_probability[[9, 21, 33]] = 0.8, 0.8, 0.01
    evaluation.point_loss[[9, 21, 33]] = 5, 10, 12
    move_numbers = [move.move_number for move in select_review_moves([evaluation])]
    assert move_numbers[:2] == [43, 19] and 67 not in move_numbers


def test_review_points_at_the_players_moves_in_the_original_collection():
    games = Games.from_moves([play_random_game(19, 120, seed) for seed in range(2)] + [
        {"moves": [("B", None), ("W", None), *play_random_game(9, 50)], "size": 9}
    ])  # fmt: skip
    whites = games.both_sides()[1::2]
    evaluations = [evaluate_sample(whites[indices], np.array(indices)) for indices in ([1], [2])]
    review = select_review_moves(evaluations)

    assert len(review) == REVIEW_LENGTH and {move.game_index for move in review} <= {1, 2}
    for move in review:
        assert games[move.game_index].moves[move.move_number - 1] == ("W", move.played)
        assert move.suggested != move.played and not move.verified
        assert json.loads(json.dumps(move.to_dict())) == move.to_dict()


def test_verifier_receives_more_candidates_and_decides_the_review():
    class LastMovesVerifier:
        def verify_moves(self, candidates, count, *, workers=None):
            self.candidates = candidates
            return candidates[-count:]

    verifier = LastMovesVerifier()
    review = select_review_moves([make_evaluation(4)], verifier)
    assert len(verifier.candidates) == CANDIDATE_COUNT and review == verifier.candidates[-REVIEW_LENGTH:]
