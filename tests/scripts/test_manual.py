"""The manual says what the program does, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ("configs", "docs", "examples", "measurements", "models", "scripts", "sim", "tests", "traces")
PAGES = sorted([*ROOT.glob("*.md"), *(page for folder in FOLDERS for page in (ROOT / folder).rglob("*.md"))])


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each relative link, as its file and its anchor."""
    for link in re.findall(r"\]\((?!\w+:)([^)]*)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_the_generated_pages_are_current(vpu_sim_binary):
    command = [sys.executable, ROOT / "scripts" / "make-reference", "--check", "--binary", vpu_sim_binary]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set((ROOT / "docs").rglob("*.md")) <= {target for target, _ in links(ROOT / "README.md")}


def test_the_tutorial_runs_and_prints_what_it_shows(vpu_sim_binary, tmp_path):
    (tmp_path / "build").mkdir()
    os.symlink(vpu_sim_binary, tmp_path / "build" / "vpu-sim")
    for folder in ("configs", "traces"):
        os.symlink(ROOT / folder, tmp_path / folder)
    tutorial = (ROOT / "docs" / "tutorial.md").read_text()
    commands = "".join(re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL))
    shown = "".join(re.findall(r"```text\n(.*?)```", tutorial, re.DOTALL)).splitlines()

    done = subprocess.run(["sh", "-ec", commands], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert shown
    assert set(shown) <= set(done.stdout.splitlines())
