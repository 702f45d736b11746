"""Rebuilds players.npz and norms.npz.

DATA has style-ratings.csv and train/{fox,gtl,kgs,pro}.sgf.xz.
"""

import argparse
import logging
from pathlib import Path

from gostyle import read_games
from gostyle.analysis.move_batch import extract_game_features
from gostyle.analysis.style.space import StyleFeatures
from gostyle.analysis.traits import count_traits
from gostyle.models.bundle import FILE_FORMAT, MODEL_DIRECTORY
from gostyle.models.serialization import ModelComponent
from gostyle.storage import save_arrays
from training.players.fingerprint import fit_fingerprinter
from training.players.styles import fit_styles
from training.players.trait_norms import fit_trait_norms
from training.sides import Source, join_sides, load_collection

SOURCES = (Source.FOX, Source.GTL, Source.KGS, Source.PRO)

logger = logging.getLogger(__name__)


def save_components(path: Path, components: dict[str, ModelComponent]) -> None:
    arrays = {key: array for name, part in components.items() for key, array in part.to_arrays(name).items()}
    save_arrays(path, FILE_FORMAT, {}, arrays)
    logger.info("wrote %s, %.1f MB", path, path.stat().st_size / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.players", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument(
        "--output-directory", type=Path, default=MODEL_DIRECTORY, help="default: the package's"
    )
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")

    sides = join_sides([load_collection(args.data / "train", source) for source in SOURCES]).select_balanced()
    logger.info("read %d sides", len(sides))
    fingerprinter = fit_fingerprinter(sides)
    logger.info("fitted the fingerprint")
    results = extract_game_features(sides.sample, [fingerprinter.extract_fingerprints, count_traits], None)
    features = StyleFeatures(results[fingerprinter.extract_fingerprints], results[count_traits])
    professional_games = read_games(args.data / "train" / "pro.sgf.xz")
    styles = fit_styles(sides, features, fingerprinter, professional_games, args.data / "style-ratings.csv")
    save_components(args.output_directory / "players.npz", styles)
    save_components(args.output_directory / "norms.npz", fit_trait_norms(sides, features.traits))


if __name__ == "__main__":
    main()
