import re
from pathlib import Path

from scripts.generate_docs import pages

ROOT = Path(__file__).parents[1]


def test_the_generated_parts_are_current():
    assert [path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text] == []


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_every_link_to_a_heading_finds_it():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text(encoding="utf-8")):
            text = (page.parent / name if name else page).read_text(encoding="utf-8")
            headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], page
