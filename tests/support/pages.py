"""The code in the manual, so that tests run what readers will copy."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def code_in(page: str, heading: str, language: str) -> str:
    """The first block in that language under the heading."""
    section = (DOCS / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    block = re.search(rf"^```{language}\n(.*?)^```$", section, re.DOTALL | re.MULTILINE)
    assert block, f"{page} has no {language} under {heading}"
    return block[1]
