"""The tables of the docs that scripts write."""

import re
from pathlib import Path

from vpu_sim._intel.tools import ToolError, replacing

Table = list[list[str]]


def replace_table(page: Path, writer: str, table: Table) -> None:
    """The table follows a comment that names its `writer`. It is printed too."""
    heading, *rows = (f"| {' | '.join(row)} |\n" for row in table)
    marker = f"<!-- {writer} -->\n"
    markdown = marker + heading + "|---" * len(table[0]) + "|\n" + "".join(rows)
    text, count = re.subn(re.escape(marker) + r"(\|.*\n)*", lambda _: markdown, page.read_text("utf-8"))
    if count != 1:
        raise ToolError(f"{page} must hold the line {marker.strip()} once")
    with replacing(page) as draft:
        draft.write_text(text, encoding="utf-8")
    print(markdown)
