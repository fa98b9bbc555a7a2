"""Imports point one way, as docs/architecture.md lays them out."""

import ast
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
