import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from indicxlit_hf import XlitError, load_aksharantar
from indicxlit_hf.data.aksharantar import AKSHARANTAR
from indicxlit_hf.data.cache import cached_pairs
from indicxlit_hf.data.examples import word_pairs
from indicxlit_hf.data.pairs import read_pairs, splits_of
from indicxlit_hf.files.pairs import Pair
from indicxlit_hf.models.folder import ModelFolder


def make_zip(folder, code, inside="", **splits):
    """Each row is (roman, native, source) and, where the file has the key, a score."""
    keys = ("english word", "native word", "source", "score")
    with zipfile.ZipFile(path := folder / f"{code}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for split, rows in splits.items():
            records = (
                {"unique_identifier": f"{code}{at}", **dict(zip(keys, row, strict=False))}
                for at, row in enumerate(rows)
            )
            archive.writestr(f"{inside}{code}_{split}.json", "\n".join(map(json.dumps, records)))
    return path


def words(pairs):
    return [pair[:3] for pair in pairs]


@pytest.fixture
def zips(tmp_path):
    (folder := tmp_path / "zips").mkdir()
    make_zip(folder, "kok", train=[("ghor", "घर", "IndicCorp", -0.1)], valid=[("udok", "उदक", "Wikidata", None)],
             test=[("mog", "मोग", "AK-Freq")])  # fmt: skip
    make_zip(folder, "sid", inside="sid/", train=[("ghar", "گهر", "Dakshina", None)])
    return folder


def test_aksharantar_streams_from_the_hub(hub, zips):
    hub.add(AKSHARANTAR, zips, repo_type="dataset")
    assert list(load_aksharantar(["Konkani", "sd"])) == [
        {"roman": "ghor", "native": "घर", "source": "IndicCorp", "score": -0.1, "lang": "gom"},
        {"roman": "ghar", "native": "گهر", "source": "Dakshina", "score": None, "lang": "sd"},
    ]
    assert [(row["roman"], row["score"]) for row in load_aksharantar(split="test")] == [("mog", None)]
    assert words(read_pairs(AKSHARANTAR, split="validation")) == [("udok", "उदक", "gom")]
    for languages, split, message in [
        ("ta", "train", "no zip for ta"),
        ("sd", "test", "no test split"),
        ("sd", "x", "no split"),
    ]:
        with pytest.raises(XlitError, match=message):
            load_aksharantar(languages, split)


def test_scores_may_turn_from_null_to_float_after_the_first_chunk(hub, tmp_path):
    long_source = "Existing" + " " * 5000  # the JSON reader's chunk is 10 MB
    rows = [("ghar", "घर", long_source, None)] * 2500 + [("pani", "पानी", "IndicCorp", -0.25)] * 3
    hub.add(AKSHARANTAR, {"hin.zip": make_zip(tmp_path, "hin", train=rows)}, repo_type="dataset")
    assert [row["score"] for row in load_aksharantar("hi")] == [None] * 2500 + [-0.25] * 3


def test_the_real_zips_stream_whole(hub, shared):
    folder = shared / "data" / "aksharantar"
    hub.add(AKSHARANTAR, folder, repo_type="dataset")
    with zipfile.ZipFile(folder / "kan.zip") as archive:
        expected = [json.loads(line)["english word"] for line in archive.read("kan_test.json").splitlines()]
    assert [pair.roman for pair in read_pairs(AKSHARANTAR, split="test", lang="kn")] == expected
    assert len(cached_pairs(AKSHARANTAR, "train", [])) > 39_900


def test_the_cache_streams_once_for_each_commit(hub, zips, tmp_path):
    hub.add(AKSHARANTAR, zips, repo_type="dataset")
    first, served = list(cached_pairs(AKSHARANTAR, "train", ["gom"])), hub.bytes_served
    assert list(cached_pairs(AKSHARANTAR, "train", ["gom"])) == first == [Pair("ghor", "घर", "gom", "IndicCorp")]
    assert hub.bytes_served == served
    hub.add(AKSHARANTAR, {"tam.zip": make_zip(tmp_path, "tam", train=[("amma", "அம்மா", "x")])}, repo_type="dataset")
    assert list(cached_pairs(AKSHARANTAR, "train", ["gom"])) == first
    assert hub.bytes_served > served
    hub.repos.clear()
    assert list(cached_pairs(AKSHARANTAR, "train", ["gom"])) == first


def test_the_cache_follows_an_edited_file_and_opens_in_datasets(tmp_path):
    from datasets import Dataset

    path, cache = tmp_path / "pairs.csv", tmp_path / "cache"
    for roman in ("ghar", "ghara"):
        path.write_text(f"roman,native\n{roman},घर\n", encoding="utf-8")
        assert words(cached_pairs(str(path), "train", ["hi"], cache_dir=str(cache))) == [(roman, "घर", "hi")]
    (file,) = cache.glob("*.arrow")
    assert Dataset.from_file(str(file))[0]["roman"] == "ghara"
    assert not len(cached_pairs(str(path), "dev", ["hi"], only_if_named=True, cache_dir=str(cache)))
    path.unlink()
    with pytest.raises(XlitError, match="no file or folder"):
        cached_pairs(str(path), "train", ["hi"], cache_dir=str(cache))


def test_upstreams_corpus_folder(tmp_path):
    for name, text in {"train_hi.en": "\ufeffg h a r\r\n\r\nn a n\r\n", "train_hi.hi": "घ र\n\nन ा न\n\n",
                       "valid_ta.en": "a m m a", "valid_ta.ta": "அ ம ் ம ா"}.items():  # fmt: skip
        (tmp_path / name).write_bytes(text.encode())
    assert splits_of(tmp_path) == {"train", "dev"}
    assert words(read_pairs(tmp_path, split="train")) == [("ghar", "घर", "hi"), ("nan", "नान", "hi")]
    assert list(read_pairs(tmp_path, lang="Tamil")) == [Pair("amma", "அம்மா", "ta", split="dev")]
    with pytest.raises(XlitError, match="no split 'test'"):
        list(read_pairs(tmp_path, split="test"))
    (tmp_path / "train_hi.hi").write_bytes("घ र\n".encode())
    with pytest.raises(XlitError, match="same number of lines"):
        list(read_pairs(tmp_path, split="train"))


def test_dakshinas_lexicons(tmp_path):
    (folder := tmp_path / "hi" / "lexicons").mkdir(parents=True)
    (file := folder / "hi.translit.sampled.dev.tsv").write_text("घर\tghar\t3\n", encoding="utf-8")
    for source in (tmp_path, folder, file):
        assert list(read_pairs(source, split="dev")) == [Pair("ghar", "घर", "hi", "dakshina", 3, "dev")]


def test_any_hub_data_set(hub, tmp_path):
    pq.write_table(pa.Table.from_pylist([{"translation": {"en": "ghar", "hi": "घर"}, "tags": [1]}]), tmp_path / "a")
    hub.add("me/nested", {"validation.parquet": tmp_path / "a"}, repo_type="dataset")
    assert words(read_pairs("me/nested", split="dev", lang="hi")) == [("ghar", "घर", "hi")]
    hub.add("me/plain", {"train.tsv": "nan\tनान\nnull\tनल\n"}, repo_type="dataset")
    assert words(read_pairs("me/plain")) == [("nan", "नान", None), ("null", "नल", None)]
    hub.add("me/other", {"train.jsonl": '{"text": "a review"}\n'}, repo_type="dataset")
    with pytest.raises(XlitError, match=r"^me/other: cannot tell"):
        list(read_pairs("me/other"))


def test_a_wrong_source_gets_one_line(hub, tmp_path):
    for mistyped in ("pairs.csv", "data/pairs.csv", str(tmp_path / "gone")):
        with pytest.raises(XlitError, match="no file or folder"):
            list(read_pairs(mistyped))
    assert not hub.requests
    (tmp_path / "empty").mkdir()
    (tmp_path / "hin.zip").write_text("not a zip")
    for source in ("me/absent", tmp_path / "empty", tmp_path / "hin.zip"):
        with pytest.raises(XlitError, match=r"\A[^\n]+\Z"):
            list(read_pairs(source))


def test_a_damaged_zip_gets_one_line(tmp_path):
    path = make_zip(tmp_path, "hin", train=[("ghar", "घर", "Dakshina")] * 50)
    content = path.read_bytes()
    path.write_bytes(content[:44] + b"\xff" * 16 + content[60:])  # the start of the compressed member
    with pytest.raises(XlitError, match=r"Cannot read .*hin\.zip"):
        list(read_pairs(path, split="train"))


def test_a_lost_connection_gets_one_line(hub, zips, monkeypatch):
    hub.add(AKSHARANTAR, zips, repo_type="dataset")
    hub.add("me/model", {"config.json": "{}"})
    hub.drops_downloads = True
    monkeypatch.setattr("time.sleep", lambda _: None)  # between the client's retries
    with pytest.raises(XlitError, match=r"Cannot read .*kok\.zip"):
        list(read_pairs(AKSHARANTAR, split="train"))
    with pytest.raises(XlitError, match="fetching it from the Hub failed"):
        ModelFolder.open("me/model")


def test_word_pairs_are_spelt_as_the_model_reads_them():
    rows = [
        ("Ghār", "घर"),
        ("New Delhi", "नई दिल्ली"),
        ("a b", "अब"),
        ("b2", "बी"),
        ("amma", "அம்மா"),
        ("i", "ि"),
        ("a" * 63, "अ"),
    ]
    skipped = []
    kept = word_pairs((Pair(*row, "hi") for row in rows), lambda pair, _: skipped.append(pair[:2]))
    assert [pair[:2] for pair in kept] == [("ghar", "घर"), ("new", "नई"), ("delhi", "दिल्ली")]
    assert skipped == rows[2:]
