import csv
import datetime
import decimal
import io
import json
import tracemalloc

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indicxlit_hf import XlitError
from indicxlit_hf.files import source, table
from indicxlit_hf.files.delimited import inert


@pytest.fixture(scope="module")
def convert(tmp_path_factory, capitalise):
    folder = tmp_path_factory.mktemp("tables")

    def convert(text, *names, ending="csv", to=None, **options):
        (folder / f"in.{ending}").write_bytes(text.encode())
        capitalise(folder / f"in.{ending}", folder / f"out.{to or ending}", *names, **options)
        return (folder / f"out.{to or ending}").read_bytes().decode()

    return convert


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('id,name,note\n007,ram,"=1+1"\n', 'id,name,name_roman,note\n007,ram,RAM,"=1+1"\n'),
        ('\ufeff"name";x\r\n"a;b";1,5\r\n', '\ufeff"name";name_roman;x\r\n"a;b";"A;B";1,5\r\n'),
        ('name,x\n"a ""b""\r\nc",1', 'name,name_roman,x\n"a ""b""\r\nc","A ""B""\r\nC",1'),
        ("Name\n\nid, NAME \n1, ram\n\n2\n", "Name\n\nid, NAME ,NAME_roman\n1, ram,RAM\n\n2,,\n"),
        ('id\tname\n"1\t"a" b\n2\tnan\n', 'id\tname\tname_roman\n"1\t"a" b\t"""A"" B"\n2\tnan\tNAN\n'),
        ("name\nnull\nname\n", "name,name_roman\nnull,NULL\nname,NAME\n"),
        ("name\n=a()\n@b\n-5\n", "name,name_roman\n=a(),'=A()\n@b,'@B\n-5,-5\n"),
        ("name\n", "name,name_roman\n"),
    ],
)
def test_only_the_new_cells_are_written_into_a_line(convert, before, after):
    assert convert(before) == after


def test_replacing_leaves_unchanged_cells_as_they_were(convert):
    assert convert('name,x\n"ram",a\n"=1",b\n=a,c\n', replace=True) == 'name,x\nRAM,a\n"=1",b\n\'=A,c\n'


def test_several_columns_and_no_header(convert):
    assert convert("a,b,c\nx,y,z\n", "c", "a", "A") == "a,a_roman,b,c,c_roman\nx,X,y,z,Z\n"
    assert convert("1;ram\n2;sita\n", "2", has_header=False) == "1;ram;RAM\n2;sita;SITA\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Guests\nid,naam\n1,ram\n", "no column 'name', only 'id', 'naam'"),
        ("name,name_roman\nram,x\n", "already has a column 'name_roman'"),
        ('name,x\n"a\nb",1\nram, jr,2\n', "line 4: 3 cells"),
    ],
)
def test_what_cannot_be_converted_is_named(convert, text, cause):
    with pytest.raises(XlitError, match=cause):
        convert(text)


def test_a_line_past_the_limit_is_refused(convert, monkeypatch):
    monkeypatch.setattr(source, "LONGEST_LINE", 100)
    with pytest.raises(XlitError, match="line 2: longer than 100"):
        convert("name\n" + "a" * 200)


@given(
    rows=st.lists(st.lists(st.text(',;\t"\r\n ab=क'), min_size=3, max_size=3), max_size=6),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_csv_writes_comes_back_with_one_more_column(convert, rows, separator, quoting):
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows([["a", "name", "b"], *rows])
    found = list(csv.reader(io.StringIO(convert(text.getvalue()), newline=""), delimiter=separator))[1:]
    assert [[a, name, b] for a, name, _, b in found] == rows
    assert [added.lstrip("' ") for _, _, added, _ in found] == [inert(row[1].upper()).lstrip("' ") for row in rows]


def test_json_keeps_its_numbers_and_escapes(convert):
    before = '{"n":1.10,"name" : "r\\u0061m\\ud83d" ,"o":{"name":"x"}}\r\n\n{"name":null}\n{"n":1e400}'
    assert convert(before, ending="jsonl") == (
        '{"n":1.10,"name" : "r\\u0061m\\ud83d", "name_roman": "RAM\\ud83d" ,"o":{"name":"x"}}\r\n\n'
        '{"name":null, "name_roman": null}\n{"n":1e400, "name_roman": null}'
    )
    assert convert(before, ending="jsonl", replace=True) == before.replace("r\\u0061m", "RAM")


JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\{}:, \u2028'),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text('a":}'), inner, max_size=2),
)


@given(before=JSON_VALUES, name=st.text(), after=JSON_VALUES, key=st.text('b":,{} \\'), is_ascii=st.booleans())
def test_any_json_object_gains_one_member(convert, before, name, after, key, is_ascii):
    record = {key: before, "name": name, "z": after}
    found = json.loads(convert(json.dumps(record, ensure_ascii=is_ascii), ending="jsonl"))
    assert list(found.items()) == [(key, before), ("name", name), ("name_roman", name.upper()), ("z", after)]


def test_parquet_keeps_its_types(tmp_path, capitalise):
    columns = {
        "when": pa.array([1, None, 3], pa.timestamp("ns", "Asia/Kolkata")),
        "name": pa.array(["ram", None, "ram"]).dictionary_encode(),
        "price": [decimal.Decimal("1.10")] * 3,
        "tags": [["a"], [], None],
    }
    pq.write_table(pa.table(columns, metadata={"made": "today"}), path := tmp_path / "a.parquet", compression="zstd")
    capitalise(path, output := tmp_path / "b.parquet")
    found = pq.read_table(output)
    assert found.column(2).to_pylist() == ["RAM", None, "RAM"]
    assert found.drop_columns("name_roman").equals(pq.read_table(path), check_metadata=True)
    capitalise(path, output, replace=True)
    assert pq.read_table(output).schema == pq.read_table(path).schema
    assert pq.read_table(output)["name"].to_pylist() == ["RAM", None, "RAM"]
    for name, cause in (("tags", "not text"), ("price", "text cannot replace")):
        with pytest.raises(XlitError, match=cause):
            capitalise(path, output, name, replace=name == "price")


def test_a_table_may_change_format(tmp_path, capitalise):
    day = datetime.datetime(2024, 1, 31)
    pq.write_table(pa.table({"id": ["007"], "name": ["=ram"], "day": [day], "n": [2**60]}), tmp_path / "a.parquet")
    capitalise(tmp_path / "a.parquet", tmp_path / "b.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "b.xlsx", data_only=True).active
    assert list(sheet.values)[1] == ("007", "=ram", "=RAM", day, str(2**60))
    capitalise(tmp_path / "a.parquet", tmp_path / "b.csv")
    assert (tmp_path / "b.csv").read_text() == f"id,name,name_roman,day,n\n007,=ram,'=RAM,2024-01-31,{2**60}\n"


@pytest.mark.parametrize("ending", ["txt", "html"])
def test_a_binary_table_is_not_written_under_a_documents_name(tmp_path, capitalise, ending):
    pq.write_table(pa.table({"name": ["ram"]}), tmp_path / "a.parquet")
    with pytest.raises(XlitError, match="End the name in"):
        capitalise(tmp_path / "a.parquet", tmp_path / f"b.{ending}")
    assert not (tmp_path / f"b.{ending}").exists()


def test_a_late_json_key_is_not_dropped_silently(convert):
    with pytest.raises(XlitError, match="line 1001: the key 'late'"):
        convert('{"name": "a"}\n' * 1000 + '{"name": "a", "late": 1}\n', ending="jsonl", to="csv")


@pytest.mark.parametrize(
    ("ending", "header", "line"), [("csv", "id,name\n", "1,ram\n"), ("jsonl", "", '{"name":"a"}\n')]
)
def test_memory_is_flat_at_ten_times_the_rows(tmp_path, capitalise, monkeypatch, ending, header, line):
    monkeypatch.setattr(table, "BATCH_ROWS", 500)
    peaks = []
    for rows in (1500, 15_000):
        (tmp_path / f"a.{ending}").write_text(header + line * rows)
        tracemalloc.start()
        capitalise(tmp_path / f"a.{ending}", tmp_path / f"b.{ending}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
