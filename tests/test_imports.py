"""Rules for imports that import-linter's contracts cannot state."""

import subprocess
import sys

import grimp
import networkx as nx
import PIL.Image
import pytest


@pytest.fixture(scope="module")
def imports():
    """Those inside functions too."""
    found = grimp.build_graph("photograft", "photograft_nodes", cache_dir=None)
    return nx.DiGraph(
        (module, imported)
        for module in found.modules
        for imported in found.find_modules_directly_imported_by(module)
    )


def test_no_files_import_each_other_in_a_circle(imports):
    assert [part for part in nx.strongly_connected_components(imports) if len(part) > 1] == []


def test_no_family_of_nodes_reaches_into_anothers_private_parts(imports):
    private = [(a, b) for a, b in imports.edges if "._" in b and b.startswith("photograft_nodes")]
    assert private
    assert [(a, b) for a, b in private if a.split(".")[:2] != b.split(".")[:2]] == []


def imported_by(*arguments):
    """By a command and its workers."""
    command = [sys.executable, "-X", "importtime", "-m", "photograft", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_a_plain_run_imports_no_library_that_it_does_not_need(tmp_path):
    PIL.Image.new("RGB", (8, 8)).save(photo := tmp_path / "photo.jpg")
    imported = imported_by("run", "cross-process", photo, "-o", tmp_path / "out", "--workers", "1")
    assert "pyvips" in imported
    assert not imported & {"networkx", "joblib", "filelock", "scipy", "exiv2"}


def test_help_imports_nothing_heavy():
    imported = imported_by("--help")
    assert "click" in imported and not imported & {"networkx", "numpy", "cv2", "pyvips"}
