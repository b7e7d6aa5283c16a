"""`backchat library`, on real files."""

import json
import subprocess
import sys

import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from backchat.cli import main
from backchat.integrations import Household
from backchat.library import adding, library_path
from backchat.library.adding import Adder, changing
from backchat.library.database import connect
from backchat.library.files import read_file
from backchat.library.zim import Zim
from backchat.models.store import Store
from backchat.settings import Settings
from tests.library.conftest import SAMPLES
from tests.library.talking import embedder
from tests.library.zims import PAGES, write_zim
from tests.mock_http import MockServer


def library(*arguments):
    return main.run(["library", *map(str, arguments)])


def found(word):
    """The titles of the passages that the index finds."""
    connection = connect(library_path())
    connection.execute("INSERT INTO search (search, rank) VALUES ('integrity-check', 1)")
    titles = [title for (title,) in connection.execute("SELECT title FROM search(?)", [word])]
    connection.close()
    return titles


def write_pdf(path, lines, password=None):
    def named(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, content = pypdf.PdfWriter(), DecodedStreamObject()
    page = writer.add_blank_page(600, 800)
    font = named(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = named(Font=named(F=font))
    content.set_data(
        f"BT /F 12 Tf 14 TL 50 750 Td {' '.join(f'({each}) Tj T*' for each in lines)} ET".encode()
    )
    page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(path)
    return path


@pytest.mark.parametrize("name", ["kettle-manual.txt", "museum.md", "banana-bread.html"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, encoding):
    text = (SAMPLES / name).read_text(encoding="utf-8")
    (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
    assert read_file(tmp_path / name) == read_file(SAMPLES / name)


def test_rare_letters_and_hard_spaces_change_nothing_else(tmp_path):
    text = (
        (SAMPLES / "banana-bread.html")
        .read_text(encoding="utf-8")
        .replace("Mash", "\u62b5\u79be\u711a\u6977")
    )
    (tmp_path / "a.html").write_text(text, encoding="utf-8")
    assert "180 \u00b0C" in read_file(tmp_path / "a.html").passages[-1].text
    (tmp_path / "b.md").write_text("##\u00a0Keys\n\nThey hang by the door.", encoding="utf-8")
    assert read_file(tmp_path / "b.md").passages[0].heading == "Keys"


def test_a_pdf_keeps_its_headings_and_loses_its_line_ends(tmp_path):
    lines = ["Cleaning", "Wipe the filter with a", "damp cloth.", "12"]
    (passage,) = read_file(write_pdf(tmp_path / "fan.pdf", lines)).passages
    assert (passage.heading, passage.text) == ("Cleaning", "Wipe the filter with a damp cloth.")


def test_a_printed_manual_loses_its_contents_running_heads_and_broken_words(tmp_path):
    pages = [
        ["Fan manual 1", "1.1 Can I wash the filter? . . . . . . 2", "1.2 Storing . . . . . . . . 3"],
        [
            "Fan manual 2",
            "1.1 Can I wash the filter?",
            "Yes, but a gentle detergent is rec-",
            "ommended for the",
        ],
        [
            "Fan manual 3",
            "mesh.",
            "1.2 Storing the fan over the winter or for any other long time",
            "Keep it dry.",
        ],
    ]
    writer = pypdf.PdfWriter()
    for lines in pages:
        writer.append(write_pdf(tmp_path / "page.pdf", lines))
    writer.write(tmp_path / "fan.pdf")
    assert [(each.heading, each.text) for each in read_file(tmp_path / "fan.pdf").passages] == [
        ("Can I wash the filter?", "Yes, but a gentle detergent is recommended for the mesh."),
        ("Storing the fan over the winter or for any other long time", "Keep it dry."),
    ]


def test_an_article_keeps_its_infobox_and_loses_its_clutter(tmp_path):
    zim = Zim(write_zim(tmp_path / "a.zim", [("Marie Curie", PAGES["Marie Curie"])]))
    (article,) = filter(None, map(zim.entry, range(len(zim))))
    assert article.passages[0].text.startswith("Marie Curie (; 7 November")
    assert [each.heading for each in article.passages] == ["", "Life", ""]
    assert article.passages[-1].text == "Born: 7 November 1867, Warsaw, Poland\nFields: Physics, Chemistry"


def test_adding_again_takes_up_what_has_changed(documents, capsys):
    assert library("add", documents) == 0
    (documents / "museum.md").write_text("The museum has a planetarium.")
    (documents / "banana-bread.html").unlink()
    assert library("add", documents) == 0
    assert capsys.readouterr().out == "Files: 3 read.\nFiles: 1 read, 1 unchanged, 1 no longer there.\n"
    assert (found("planetarium"), found("galleries"), found("skewer")) == (["museum"], [], [])
    assert library("search", "How long is the kettle guaranteed for?") == 0
    assert capsys.readouterr().out.startswith(
        "According to the kettle manual, The kettle is guaranteed for two"
    )


def test_a_bad_file_is_named_and_the_rest_are_kept(documents, capsys):
    library("add", documents)
    (documents / "museum.md").write_bytes(bytes(range(256)) * 9)
    (documents / "torn.pdf").write_bytes(write_pdf(documents / "scan.pdf", []).read_bytes()[:200])
    write_pdf(documents / "locked.pdf", ["A secret."], password="x")
    (documents / "cut.zim").write_bytes(
        write_zim(documents / "de.zim", PAGES.items(), language="deu").read_bytes()[:999]
    )
    (documents / "dangling.txt").symlink_to("nowhere")
    (documents / "new.txt").write_text("The bins go out on Tuesday.")
    assert library("add", documents) == 1
    complaints = capsys.readouterr().err
    reasons = {
        "museum.md": "it is not text",
        "torn.pdf": "it is damaged",
        "scan.pdf": "it holds no text",
        "locked.pdf": "it needs a password",
        "cut.zim": "it is damaged",
        "de.zim": "its language is deu",
        "dangling.txt": "No such file",
    }
    assert [name for name, reason in reasons.items() if f"{name}: {reason}" not in complaints] == []
    assert (found("bins"), found("galleries")) == (["new"], ["The Harbour Museum"])


def test_an_interrupted_zim_is_carried_on(documents, monkeypatch, capsys):
    def interrupt(name, share):
        if share > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(adding, "_ENTRIES_A_COMMIT", 4)
    zim = write_zim(documents / "a.zim", [(f"Page {n}", "<p>A walrus.</p>") for n in range(20)])
    with pytest.raises(KeyboardInterrupt), changing(library_path()) as connection:
        Adder(connection, interrupt).add(zim)
    assert 0 < len(found("walrus")) < 20
    library("list")
    assert "unfinished" in capsys.readouterr().out
    assert library("add", zim) == 0
    assert sorted(found("walrus")) == sorted(f"Page {n}" for n in range(20))


def test_removing_and_erasing_leave_no_text_behind(documents, capsys):
    def is_on_disk(word):
        return any(word in file.read_bytes() for file in library_path().parent.iterdir())

    library("add", documents / "museum.md", documents / "kettle-manual.txt")
    assert library("remove", documents / "other.md") == 1
    assert library("remove", documents / "museum.md") == 0
    assert is_on_disk(b"vinegar") and not is_on_disk(b"galler")
    capsys.readouterr()
    main.run(["stored", "export", "library"])
    (source,) = json.loads(capsys.readouterr().out)["library"]
    assert source["name"] == str(documents / "kettle-manual.txt")
    assert main.run(["stored", "erase", "--yes"]) == 0
    assert not is_on_disk(b"vinegar")
    assert (documents / "museum.md").exists()


def test_a_newer_or_damaged_library_is_left_as_it_is(documents, capsys):
    connection = connect(library_path())
    connection.execute("PRAGMA user_version = 2")
    connection.close()
    assert library("add", documents) == 1
    library_path().write_bytes(b"garbage" * 999)
    assert library("list") == 1
    complaints = capsys.readouterr().err
    assert "needs a newer Backchat" in complaints and "is damaged" in complaints


def test_only_one_command_changes_it_at_a_time(documents, capsys):
    with changing(library_path()):
        assert library("add", documents) == 1
    assert "another command" in capsys.readouterr().err


class Mirror(MockServer):
    """Its first download breaks off half way."""

    def __init__(self, edition):
        self.edition, self.starts = edition, []

    def answer(self, request):
        if request.path == "/":
            request.begin(200)
            names = ("top_mini_2026-03", "top_mini_2026-09", "top_maxi_2026-12")
            request.wfile.write("".join(f'<a href="wikipedia_en_{name}.zim">' for name in names).encode())
            return
        assert request.path == "/wikipedia_en_top_mini_2026-09.zim"
        start = int(request.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.starts.append(start)
        request.begin(206, Content_Length=len(self.edition) - start)
        request.wfile.write(self.edition[start:] if start else self.edition[: len(self.edition) // 2])


def test_wikipedia_is_downloaded_once_even_if_the_line_breaks(documents, capsys):
    edition = write_zim(documents / "a.zim", PAGES.items()).read_bytes()
    with Mirror(edition) as mirror:
        assert [library("add", "wikipedia", "--mirror", mirror.url) for _ in range(3)] == [1, 0, 0]
    assert mirror.starts == [0, len(edition) // 2]
    assert found("polonium") == ["Marie Curie"]
    assert not list(library_path().parent.glob("*.zim*"))
    assert library("remove", "wikipedia") == 0
    assert not found("polonium")


def test_a_damaged_library_does_not_stop_the_assistant(documents):
    library("add", documents)
    library_path().write_bytes(b"garbage" * 999)
    notices = []
    assert Household(Settings(), notices.append).library(Store(), embedder()) is None
    assert "is damaged" in notices[0]


def test_nothing_is_loaded_for_an_empty_library(documents):
    assert library("add", documents / "misspelt") == 1
    program = """
import sys
from backchat import api
from backchat.integrations import Household
from backchat.settings import Settings
api.SkillTester(api.BUILT_IN_SKILLS).say("Who was Marie Curie?")
assert Household(Settings(), print).library(None, object()) is None
heavy = {"libzim", "pypdf", "selectolax", "jellyfish", "backchat.library.models"}
sys.exit(str(heavy & set(sys.modules)) if heavy & set(sys.modules) else 0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
