"""Runs all benchmarks, or those that are named, and rewrites their sections of docs/figures.md."""

import ast
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "figures.md"
NAMES = [
    "quality", "selections", "learning_curves", "strokes", "faces", "learning_edits", "backgrounds",
    "cutouts", "search_quality", "search", "teaching", "many_lessons", "compositing",
    "removal", "large_photos", "small_exports", "raw", "scale", "overhead", "editor", "soak",
    "sky_rules", "pipelines",
]  # fmt: skip


def section(name):
    source = Path(__file__).with_name(f"{name}.py").read_text("utf-8")
    title, _, method = ast.get_docstring(ast.parse(source)).partition("\n\n")
    module = f"{__package__}.{name}"
    figures = subprocess.check_output([sys.executable, "-m", module], text=True).strip()
    return f"## {title.rstrip('.')}\n\n{method}\n\n{figures}\n"


for name in sys.argv[1:] or NAMES:
    print(text := section(name))
    marked, page = f"<!-- {name} -->\n{text}<!-- end -->\n", PAGE.read_text("utf-8")
    old = re.search(rf"<!-- {name} -->\n.*?<!-- end -->\n", page, re.DOTALL)
    PAGE.write_text(page.replace(old[0], marked) if old else f"{page}\n{marked}", "utf-8")
