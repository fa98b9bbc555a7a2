"""Imports point one way, as docs/architecture.md lays them out."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import wavesmith

SOURCE = Path(wavesmith.__file__).parent
LAYERS = [
    "_util",
    "waveform",
    "catalog",
    "detector",
    "surrogate",
    "auditing",
    "sources",
    "likelihood",
    "sampling",
    "inference",
    "report",
    "interop",
    "commands",
    "cli",
]


def layer(name):
    return LAYERS.index(name) if name in LAYERS else -1


def test_no_package_imports_a_later_one():
    assert {folder.name for folder in SOURCE.iterdir() if (folder / "__init__.py").exists()} == set(LAYERS)
    backwards = [
        (file.relative_to(SOURCE), node.module)
        for file in SOURCE.rglob("*.py")
        if file.name != "__main__.py"
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom)
        and node.module.startswith("wavesmith.")
        and layer(node.module.split(".")[1]) > layer(file.relative_to(SOURCE).parts[0])
    ]
    assert backwards == []


def test_no_late_import_hides_a_cycle():
    files = {
        ".".join(file.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__"): file
        for file in SOURCE.rglob("*.py")
    }
    imports = {
        module: {
            name if (name := f"{node.module}.{alias.name}") in files else node.module
            for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }
        for module, file in files.items()
    }
    TopologicalSorter(imports).prepare()  # raises, and names the cycle
