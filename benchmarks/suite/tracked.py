"""Time and peak memory of every case, for asv. A command's own memory is not measured: it is a subprocess."""

from pathlib import Path

from .cases import CASES
from .inputs import SELECTED_INPUTS, Input, generate_input


class Suite:
    params = (list(CASES), SELECTED_INPUTS)
    param_names = ("case", "input")
    timeout = 600

    def setup_cache(self) -> dict[str, Path]:
        return {name: generate_input(name, Path.cwd()) for name in SELECTED_INPUTS}

    def setup(self, paths: dict[str, Path], case: str, name: str) -> None:
        self.run = CASES[case](Input(paths[name], Path.cwd()))

    def time_case(self, *_: object) -> None:
        self.run()

    def peakmem_case(self, *_: object) -> None:
        self.run()
