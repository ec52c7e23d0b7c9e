"""Runs each recipe in docs/dashboards.md against the sample files."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
RUNNERS = {
    "js": ["node", "--input-type=module", "--eval"],
    "python": [sys.executable, "-c"],
    "sh": ["sh", "-c"],
}
PAGE = (PROJECT / "docs/dashboards.md").read_text()
RECIPES = {
    title: (language, code)
    for title, language, code in re.findall(r"^## (.+)\n[^#]*?```(\w+)\n((?s:.*?))```", PAGE, re.M)
}
OUTPUTS = {
    "Numbers into a Float32Array": r"^120 240 \d",
    "A line plot that zooms": r"x: 0, min: \d.*\n.*x: 200, min: (\S+), max: \1 ",
    "A map image": r"^\x89PNG",
    "A live tail": r"time: \d",
    "A table into pandas": r"time +temperature\ncount +[1-9]",
}


@pytest.fixture(scope="module")
def url(serve):
    return serve(PROJECT / "config/sample")


@pytest.mark.parametrize("title", RECIPES | OUTPUTS)
def test_recipe(url, tmp_path, title):
    language, code = RECIPES[title]
    command = [*RUNNERS[language], code.replace("http://localhost:8080", url)]
    printed = subprocess.check_output(command, cwd=tmp_path, timeout=60)
    saved = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert re.search(OUTPUTS[title], (printed + saved).decode("latin-1"))
