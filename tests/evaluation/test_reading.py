import csv
import io
import subprocess

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from evaluation.output.spreadsheet import shield, unshield, write_excel
from evaluation.people.attributes import read_attributes
from protection.errors import UserError
from tests.evaluation.ratings import PREFERENCE, analyze, analyze_rows, draw_votes, write_rows
from tests.tools import facestudy, need_program

VOTES = draw_votes(("Fawkes", "flouté", "NA"), raters=3, faces=4)
AWKWARD = ("NA", "=1+1", "a_b&c", "<b>|*x* $#\\{%", "[007]")
SAVED_AS = {
    "semicolons": lambda text: text.replace(",", ";").encode(),
    "tabs in UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "title and empty rows": lambda text: (
        "My study, 2027\n\n" + text.replace("\n", "\n,,,,\n\n")
    ).encode(),
    "letter case": lambda text: text.replace("rater", "Rater").replace("left", "LEFT").encode(),
    "a name in another case": lambda text: text.replace("Fawkes", "fawkes", 1).encode(),
    "a stray period": lambda text: text.replace("Fawkes", "Fawkes.", 1).encode(),
    "full-width letters": lambda text: text.replace("r0", "\uff52\uff10", 1).encode(),
    "spaces": lambda text: text.replace(",", " , ").encode(),
    "trailing separators": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1).encode(),
}


@pytest.fixture
def clean(tmp_path):
    return write_rows(tmp_path / "clean.csv", PREFERENCE, VOTES, lineterminator="\n")


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, clean, save):
    (tmp_path / "saved.csv").write_bytes(save(clean.read_text(encoding="utf-8")))
    assert analyze(tmp_path / "saved.csv") == analyze(clean)


def test_excel_with_a_cover_sheet_and_other_column_names(tmp_path, clean):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in [["Pilot"], [], ["Worker ID", *PREFERENCE[1:]], *VOTES]:
        sheet.append(row)
    book.save(tmp_path / "saved.xlsx")
    assert analyze(tmp_path / "saved.xlsx", "--column", "rater=Worker ID") == analyze(clean)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Title\nrater,item,left,right,choice\n\nr,f,a,b,banana\n",
            "row 4: choice 'banana' should be left or right or tie",
        ),
        ("rater,item,left,right,choice\nr,,a,b,left\n", "row 2: item is empty"),
        ("rater,item,left,right,choice\nr,f,a,a,left\n", "row 2: right 'a' is also on the left"),
        (
            "rater,item,left,right,choice\nr,f,a,b,left,x\n",
            "row 2: 'x' stands beyond the last column",
        ),
        (
            "rater,item,left,right,choice\nAnn,f,a,b,l\nann,f,a,b,r\n",
            "row 3: rater 'ann' differs from 'Ann'",
        ),
        (
            "rater,item,condition,same_person,answer\nr,f,a,maybe,yes\n",
            "row 2: same_person 'maybe'",
        ),
        ("worker,item,left,right,choice\nr,f,a,b,left\n", "pass --column rater=NAME"),
        ("rater,item,left,left,right,choice\n", "two columns named 'left'"),
        (
            "rater,item,left,right,choice,simulated\nr,f,a,b,l,1\nq,f,a,b,l,0\n",
            "mixes simulated raters with people",
        ),
        ("", "is empty"),
    ],
)
def test_a_bad_table_names_the_row_and_the_value(tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    ran = facestudy("analyze", tmp_path / "bad.csv")
    assert (ran.status, ran.out) == (1, "")
    assert message in ran.err


@given(st.text("'=+-@a\t "))
def test_shielding_formulas_loses_nothing(text):
    assert unshield(shield(text)) == text
    assert not shield(text).startswith(tuple("=+-@\t"))


@pytest.fixture
def awkward(tmp_path):
    return write_rows(tmp_path / "awkward.csv", PREFERENCE, draw_votes(AWKWARD))


def test_names_stay_text_in_json_csv_excel_and_markdown(tmp_path, awkward):
    tables = analyze(awkward)
    assert {row["condition"] for row in tables["scale"]} == set(AWKWARD)
    rows = csv.DictReader(io.StringIO(facestudy("analyze", awkward, "--format", "csv").out))
    assert {row["condition"] for row in rows if row["table"] == "scale"} == {*AWKWARD, "'=1+1"} - {
        "=1+1"
    }
    write_excel(tables, tmp_path / "tables.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "tables.xlsx")["scale"]["A"][1:]
    assert {(cell.value, cell.data_type) for cell in cells} == {(name, "s") for name in AWKWARD}
    tokens = (
        MarkdownIt()
        .enable("table")
        .parse(facestudy("analyze", awkward, "--format", "markdown").out)
    )
    assert {token.children[0].content for token in tokens if token.children} >= set(AWKWARD)


def compile_latex(folder, body):
    start = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs}\begin{document}"
    (folder / "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}\n", encoding="utf-8")
    command = [need_program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]


def test_names_stay_text_in_latex_that_compiles(tmp_path, awkward):
    latex = facestudy("analyze", awkward, "--format", "latex").out
    assert r"a\_b\&c" in latex
    compile_latex(tmp_path, latex)


def test_results_by_attribute(tmp_path):
    rows = [(*vote, "young" if vote[1] < "f2" else "old") for vote in draw_votes("ab", faces=5)]
    found = analyze_rows(tmp_path, [*PREFERENCE, "attribute_age"], rows)["preference_by_attribute"]
    assert [(row["attribute"], row["value"], row["faces"]) for row in found] == [
        ("age", "old", 3),
        ("age", "young", 2),
    ]


def test_attributes_find_their_folders_after_a_spreadsheet_has_changed_the_names(tmp_path):
    path = tmp_path / "people.csv"
    path.write_text("Person;Skin tone\n7;Dark\nada lovelace;light\nBo;dark\nnobody;dark\n")
    found = read_attributes(path, {"007", "Ada_Lovelace", "Bo"})
    assert found == {
        "007": {"skin_tone": "dark"},
        "Ada_Lovelace": {"skin_tone": "light"},
        "Bo": {"skin_tone": "dark"},
    }
    with pytest.raises(UserError, match="names nobody"):
        read_attributes(path, {"Cy"})
