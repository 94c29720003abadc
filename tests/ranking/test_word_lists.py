import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from indicxlit_hf import XlitError
from indicxlit_hf.ranking.building.word_lists import read_word_lists, read_words


def read(folder, text):
    (path := folder / "words.csv").write_text(text, encoding="utf-8")
    return read_word_lists(path, ["hi"])


def test_other_languages_are_skipped_and_a_repeated_word_keeps_its_highest_zipf(tmp_path):
    text = "Word,Zipf,Language\nभारत,5,Hindi\nभारत,2,hi\nआहे,6,mr\nlabas,6,lt\n"
    assert read(tmp_path, text) == {"hi": {"भारत": 5}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("word,Count\nभारत,12000\n", "'Count' in place of 'zipf'"),
        ("word,lang\nराम,hi\nभारत,hi.\n", "line 3: 'hi.'"),
        ("word,zipf\n", "no words of hi"),
    ],
)
def test_what_would_be_lost_is_refused(tmp_path, text, cause):
    with pytest.raises(XlitError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())])
def test_training_takes_any_name_of_a_language_and_any_letter_case(tmp_path, kind):
    langs = pa.array(["EN", "en", "en", "hin", None], kind)
    columns = {"word": ["London", "road", "river", "घर", "x"], "zipf": [5, 4, 3, 2, 1]}
    table = pa.table(columns | {"lang": langs, "held": [False, None, True, False, False]})
    pq.write_table(table, path := tmp_path / "words.parquet")
    for code, expected in {"en": {"london": 5, "road": 4}, "hi": {"घर": 2}, "ta": {}}.items():
        words, zipfs = read_words(str(path), code)
        assert dict(zip(words.to_pylist(), zipfs, strict=True)) == expected
