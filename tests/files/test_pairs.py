import json
from itertools import product

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indicxlit_hf import XlitError
from indicxlit_hf.files.pairs import Pair, annotate_pairs_file, pairs_file_splits, read_pairs_file
from indicxlit_hf.files.rows import write_rows

WORDS = [("bharat", "भारत"), ("nan", "नान"), ("null", "नल"), ("None", "नन")]
CLEAN = "roman,native\n" + "".join(f"{roman},{native}\n" for roman, native in WORDS)
BODY = CLEAN.partition("\n")[2]
SWAPPED = "".join(f"{native},{roman}\n" for roman, native in WORDS)
FORMATS = ["csv", "tsv", "xlsx", "jsonl", "parquet"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="pairs.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_pairs_file(tmp_path / name, **options))

    return read


MESSY = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "header in another case": " Roman , NATIVE \n" + BODY,
    "header in other words": "source,target\n" + BODY,
    "header of languages": "English,हिंदी\n" + BODY,
    "title": "Spellings, checked in May\n\n" + CLEAN,
    "title in both scripts": "Word list,शब्द सूची\n" + CLEAN,
    "title and no header": "Spellings\n" + BODY,
    "empty rows and cells": CLEAN.replace("\nnan", "\n\n,\nghar,\n,घर\nnan"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "no header": BODY,
    "no header, with a mark": "\ufeff" + BODY,
    "other order": "native,roman\n" + SWAPPED,
    "other order, no header": SWAPPED,
    "no last line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("content", MESSY.values(), ids=MESSY)
def test_a_messy_file_reads_as_the_clean_one(read, content):
    assert read(content) == [Pair(*words) for words in WORDS]


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("घर\tghar\t3\n", "hi.translit.sampled.dev.tsv", Pair("ghar", "घर", count=3)),
        ("anna\tアンナ\n", "names.tsv", Pair("anna", "アンナ")),
        ("hin,ghar,घर\nmr,ghar,घर\n", "pairs.csv", Pair("ghar", "घर", "hi")),
        ('"Go" now\t"जाओ\tnote #1\nStop\tरुको\tnote #2\n', "sentences.txt", Pair('"Go" now', '"जाओ')),
        ("roman,native,Language,count\nfon,\u095eोन,Hindi,2.0\n", "pairs.csv", Pair("fon", "फ\u093cोन", "hi", count=2)),
        (
            json.dumps(
                {"unique_identifier": "hin1", "native word": "घर", "english word": "ghar", "source": "Wikidata"}
            ),
            "hin_valid.json",
            Pair("ghar", "घर", source="Wikidata"),
        ),
    ],
)
def test_known_layouts(read, content, name, expected):
    assert read(content, name)[0] == expected


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "is empty"),
        ("ghar,house,घर\n", "a.csv", "cannot tell which column is roman"),
        ("roman,native\n" + SWAPPED, "a.csv", "Swap the names"),
        ("roman,native\nghar,??\n", "a.csv", "Save it as CSV UTF-8"),
        ("roman,native\nghar,\n", "a.csv", "no row with both"),
        ("roman,native,Roman \nghar,घर,x\n".replace("roman", "ROMAN"), "a.csv", "2 columns named 'roman'"),
        (CLEAN + "ram, shyam,राम\n", "a.csv", "line 6: 3 cells"),
        (CLEAN + '"ram,राम\n', "a.csv", "line 6: a quote is not closed"),
        ('roman,native,count\nghar,घर,1\nram,राम,"1,200"\n', "a.csv", "line 3: the count '1,200'"),
        ('{"roman": "ghar", "native": "घर"}\n{"roman": \n', "a.jsonl", "line 2: not a JSON object"),
        ('{"roman": ["ghar"], "native": "घर"}\n', "a.jsonl", "line 1: 'roman' holds a list"),
        ("[" * 100_000, "a.jsonl", "line 1: not a JSON object"),
        (CLEAN.encode("utf-16"), "a.csv", "do not decode as utf-8"),
        (CLEAN, "a.xlsx", "not an xlsx workbook"),
        (CLEAN, "a.parquet", "not a Parquet file"),
        (CLEAN, "a.xls", "Save it as xlsx"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unclear_file_gets_its_cause(read, content, name, cause):
    with pytest.raises(XlitError, match=cause):
        read(content, name)


def test_another_encoding_is_read_when_named(read):
    assert read(CLEAN.encode("utf-16"), encoding="utf-16") == read(CLEAN)
    with pytest.raises(XlitError, match="Unknown encoding"):
        read(CLEAN, encoding="base64")


def test_the_pairs_are_found_below_a_title_on_a_later_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in [["Spellings"], [], [None, "Native", "Roman"], *([None, native, roman] for roman, native in WORDS)]:
        sheet.append(row)
    book.save(tmp_path / "pairs.xlsx")
    assert list(read_pairs_file(tmp_path / "pairs.xlsx")) == [Pair(*words) for words in WORDS]


@pytest.mark.parametrize("ending", FORMATS)
def test_rows_are_chosen_by_split_language_and_source(tmp_path, ending):
    path = tmp_path / f"pairs.{ending}"
    rows = [("a", "अ", "train", "hi", "x"), ("b", "ब", "valid", "hin", "x"), ("c", "क", "dev", "mr", "Y")]
    write_rows(path, dict.fromkeys(["roman", "native", "split", "lang", "source"], str), rows)

    def romans(**options):
        return "".join(pair.roman for pair in read_pairs_file(path, **options))

    assert (romans(), romans(split="dev"), romans(langs=["Hindi"]), romans(sources=["y"])) == ("abc", "bc", "ab", "c")
    assert romans(split="validation", langs=["mr"]) == "c"
    assert pairs_file_splits(path) == {"train", "dev"}
    with pytest.raises(XlitError, match="no split 'test', only 'dev', 'train'"):
        romans(split="test")
    with pytest.raises(XlitError, match="Choose one with --split"):
        romans(one_split=True)


def test_an_error_after_a_parquet_filter_names_the_row_in_the_file(tmp_path):
    columns = {"roman": ["a", "b"], "native": ["अ", "ब"], "split": ["train", "dev"], "count": [1, -1]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    with pytest.raises(XlitError, match="row 2: the count '-1'"):
        list(read_pairs_file(tmp_path / "a.parquet", split="dev"))


def annotate(path, output, bad):
    def judge(pairs):
        return [(0.5, "bad" if pair.roman == bad else "ok") for pair in pairs]

    annotate_pairs_file(path, output, {"score": float, "verdict": str}, judge)


@pytest.mark.parametrize("ending", FORMATS)
def test_rejected_pairs_are_skipped_and_a_second_check_replaces_the_first(tmp_path, ending):
    plain, first, second = (tmp_path / f"{name}.{ending}" for name in "abc")
    write_rows(plain, {"roman": str, "native": str}, WORDS)
    annotate(plain, first, bad="nan")
    annotate(first, second, bad="null")
    assert [pair.roman for pair in read_pairs_file(first)] == ["bharat", "null", "None"]
    assert [pair.roman for pair in read_pairs_file(second, keep_incomplete=True) if pair.rejected] == ["null"]


def test_annotating_keeps_the_files_own_score(tmp_path):
    (tmp_path / "a.csv").write_bytes("roman;native;score\r\nghar;घर;007\r\n\r\n".encode())
    annotate(tmp_path / "a.csv", tmp_path / "b.csv", bad=None)
    expected = "roman;native;score;model_score;verdict\r\nghar;घर;007;0.5;ok\r\n\r\n"
    assert (tmp_path / "b.csv").read_bytes().decode() == expected


@given(
    parts=st.lists(
        st.sampled_from([*',;\t"\n\r {}:#1\0\ufeff', "roman", "native", "count", "lang", "source", "hi", "घर"])
    ),
    ending=st.sampled_from(["csv", "tsv", "jsonl"]),
)
def test_any_text_gives_pairs_or_a_message(tmp_path_factory, parts, ending):
    path = tmp_path_factory.getbasetemp() / f"fuzz.{ending}"
    path.write_bytes("".join(parts).encode())
    try:
        assert all(pair.roman and pair.native for pair in read_pairs_file(path))
    except XlitError as error:
        assert path.name in str(error)


@pytest.mark.parametrize("top", ["", "roman\tnative\n", "Names\n\nroman\tnative\n"])
@pytest.mark.parametrize("between", [0, 1, 300])
@pytest.mark.parametrize(
    ("opens", "closes"), list(product([('"ram', "राम"), ("ram", '"राम')], [('das"', "दास"), ("das", 'दास"')]))
)
def test_stray_quotes_in_a_tsv_swallow_no_rows(tmp_path, top, between, opens, closes):
    rows = [("ghar", "घर"), opens, *[("naam", "नाम")] * between, closes, ("jal", "जल")]
    (path := tmp_path / "a.tsv").write_text(top + "".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    assert [pair[:2] for pair in read_pairs_file(path)] == rows
