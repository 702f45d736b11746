"""Packages import only the layers above them, and no modules form a cycle. Lazy imports count."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE_DIRECTORY = Path(__file__).parents[1] / "src" / "gostyle"
LAYERS = "errors storage _core learn records patterns models analysis external report cli".split()  # noqa: SIM905
# Results display themselves (`Profile.to_html`, for one), so their modules load `report` on first use.
DISPLAY_IMPORTS = {("analysis.profile", "report.page")}


def get_module_name(path):
    return ".".join(path.relative_to(PACKAGE_DIRECTORY).with_suffix("").parts).removesuffix(".__init__")


def find_imports(path):
    """Yield the dotted name of everything that the file imports, at any depth and lazily or not."""
    text = path.read_text("utf-8")
    if path.suffix != ".py":
        yield from re.findall(r"^\s*(?:from|c?import) (gostyle[\w.]*)", text, re.M)
        return
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.fixture(scope="module")
def import_graph():
    paths = [path for path in PACKAGE_DIRECTORY.rglob("*") if path.suffix in (".py", ".pyx", ".pxd")]
    graph = {
        get_module_name(path): set()
        for path in paths
        if path.stem[:2] != "__" or path.parent.name != "gostyle"
    }
    for path in paths:
        if (module := get_module_name(path)) in graph:
            for name in find_imports(path):
                if name.startswith("gostyle."):
                    target = name.removeprefix("gostyle.")
                    target = target if target in graph else target.rpartition(".")[0]
                    assert target in graph, f"{module} imports {name} and not the module that defines it"
                    graph[module] |= {target} - {module}
    return graph


def get_layer(module):
    return LAYERS.index(module.split(".")[0])


def test_packages_import_only_earlier_layers(import_graph):
    edges = {(module, target) for module, targets in import_graph.items() for target in targets}
    assert {edge for edge in edges if get_layer(edge[0]) < get_layer(edge[1])} == DISPLAY_IMPORTS


def test_modules_form_no_cycle(import_graph):
    graph = {m: {t for t in targets if (m, t) not in DISPLAY_IMPORTS} for m, targets in import_graph.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)  # raises CycleError


def test_learn_imports_nothing_about_go(import_graph):
    imported = {
        t for module, targets in import_graph.items() if "learn" in module.split(".") for t in targets
    }
    assert imported
    assert {t for t in imported if not t.startswith(("learn", "_core.learn", "_core.common"))} == set()


def test_only_external_opens_sockets_or_starts_processes():
    libraries = {"subprocess", "socket", "http", "urllib3"}
    users = {
        get_module_name(path).split(".")[0]
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        if libraries & {name.split(".")[0] for name in find_imports(path)}
    }
    assert users == {"external"}
