"""The shape of the source, beyond the layers that import-linter holds."""

from collections import Counter
from graphlib import TopologicalSorter

import grimp

from tests.support import ROOT

FILES = [p for p in (ROOT / "src").rglob("*.py") if not p.name.startswith("__")]


def test_no_files_import_each_other_in_a_circle():
    graph = grimp.build_graph("hfps_audit", cache_dir=None)
    packages = {module for module in graph.modules if graph.find_children(module)}
    imports = {m: graph.find_modules_directly_imported_by(m) - packages for m in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_folders_are_small_and_file_names_unique():
    sizes = Counter(p.parent for p in (ROOT / "src").rglob("*.py"))
    assert {folder.name for folder, size in sizes.items() if size > 15} <= {"cli", "report"}
    names = Counter(path.name for path in FILES if path.parent.name != "cli")
    assert [name for name, count in names.items() if count > 1] == []
