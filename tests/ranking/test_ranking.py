import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from indicxlit_hf import Transliterator, XlitError, model_dir
from indicxlit_hf.files.pairs import Pair, read_pairs_file
from indicxlit_hf.hashing import Table, word_keys
from indicxlit_hf.ranking import context
from indicxlit_hf.ranking.teaching import teach_spellings
from indicxlit_hf.ranking.word_model import WORD_FEATURES, WordModel


@pytest.fixture
def copy(xlit, tmp_path):
    xlit.save_pretrained(tmp_path)
    return tmp_path


def test_keys_never_change():
    """Stored ranking data would silently stop matching."""
    table = Table.build(word_keys(["भारत", "ram"]), np.array([7, 9]))
    assert (table.prints.tolist(), table.values.tolist()) == ([21654, 39493], [7, 9])


def test_a_table_finds_its_keys_and_few_others():
    rng = np.random.default_rng(0)
    keys, values = rng.integers(0, 2**64, (2, 50_000), np.uint64), rng.integers(1, 256, 50_000)
    table = Table.build(keys[0], values)
    assert (table.look_up(keys[0]) == values).mean() > 0.999
    assert (table.look_up(keys[1]) > 0).mean() < 0.001


def test_a_word_model_knows_words_and_their_parts():
    filler = {f"{number:x}zz": 1.0 for number in range(500)}
    model = WordModel.build(
        {"railway": 5.0, "station": 4.0, "signalman": 1.0} | filler, (word_keys(["a"]), np.ones(1)), {}
    )
    whole, rare, compound = (
        dict(zip(WORD_FEATURES, row, strict=True))
        for row in model.describe(["rail\u200cway", "signalman", "railwaystation"])
    )
    assert (whole["zipf"], whole["known start"], whole["new sequences"], rare["zipf"]) == (5, 7, 0, 1.5)
    assert [compound[name] for name in ("zipf", "stem", "tail", "compound zipf")] == [0, 7, 7, 4]


def test_the_bundled_data_is_small():
    assert sum(path.stat().st_size for path in Path(model_dir(), "ranking").iterdir()) <= 20e6
    assert sum(path.stat().st_size for path in Path(model_dir()).parent.rglob("*")) <= 50e6


def test_a_listed_word_beats_the_models_guess(xlit, model_alone):
    assert (model_alone.to_native("vazhga", "ta"), xlit.to_native("vazhga", "ta")) == ("வழ்க", "வாழ்க")


def test_common_words_are_read_as_people_type_them(xlit):
    assert xlit.to_native("main ghar me nhi hu", "hi").startswith("मैं घर में नहीं")
    assert xlit.to_native("ye mera ghar h", "hi").endswith("घर है")


@pytest.mark.parametrize("most", [1, 2, 3, 7])
def test_a_long_run_is_heard_in_bounded_pieces_with_the_same_result(xlit, monkeypatch, most):
    lines = ["usne kaha ki ram ki kitab mein ki bat " * 3, "ki", "kaha ki, ram ki"]
    expected, sizes, describe = xlit.suggest(lines, "hi"), [], context.describe_neighbours
    monkeypatch.setattr(context, "_WORDS_AT_ONCE", most)
    monkeypatch.setattr(
        context, "describe_neighbours", lambda runs, model: sizes.append(sum(map(len, runs))) or describe(runs, model)
    )
    assert xlit.suggest(lines, "hi") == expected and max(sizes) <= 2 * most + 2


def test_neighbours_decide(xlit):
    assert xlit.to_native("usne kaha ki ram ki kitab", "hi") == "उसने कहा कि राम की किताब"
    found = xlit.suggest(["ki", "ki", "ki"], "hi", context=["usne kaha ", "उसने कहा ", "भारत "])
    assert [each[0].text for each in found] == ["कि", "कि", "की"]
    assert xlit.suggest("ki", "hi", context="usne kaha. ") == xlit.suggest("ki", "hi")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("CBI", "सीबीआई"), ("USA", "यूएसए"), ("UPSC", "यूपीएससी"), ("QZX", "क्यूजेडएक्स"), ("ISRO", "इसरो"), ("AMIT", "अमित"),
     ("OM SHARMA", "ओम शर्मा"), ("MERA GHAR DUR HAI", "मेरा घर दूर है")],
)  # fmt: skip
def test_capitals_are_spelt_out_only_where_that_is_likelier(xlit, typed, expected):
    assert xlit.to_native(typed, "hi") == expected


def test_taught_spellings_are_not_overruled(xlit, copy):
    teach_spellings(copy, [Pair("Pahar", "पहार", "hi")])
    taught = Transliterator.from_pretrained(copy)
    assert taught.to_native(["pahar", "ooncha pahar hai"], "hi") == ["पहार", f"{xlit.to_native('ooncha', 'hi')} पहार है"]
    assert taught.suggest("pahar", "mr") == xlit.suggest("pahar", "mr")
    teach_spellings(copy, [Pair("pahar", "पहाड़", "hi")])
    assert Transliterator.from_pretrained(copy).to_native("pahar", "hi") == "पहाड़"


def test_without_ranking_data_the_model_is_alone(model_alone, copy):
    shutil.rmtree(copy / "ranking")
    assert Transliterator.from_pretrained(copy).suggest("ram ki kitab", "hi") == model_alone.suggest(
        "ram ki kitab", "hi"
    )


@pytest.mark.parametrize("name", ["hi.safetensors", "scorers.safetensors", "index.json"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_half_copied_ranking_data_is_refused(copy, name, harm):
    harm(copy / "ranking" / name)
    with pytest.raises(XlitError, match=f"{name} is missing or damaged"):
        Transliterator.from_pretrained(copy).to_native("ram", "hi")


def test_a_later_format_is_refused(copy):
    (copy / "ranking/index.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(XlitError, match="Upgrade"):
        Transliterator.from_pretrained(copy)


def test_ranking_gains_and_is_calibrated_on_real_words(xlit, model_alone, shared):
    references = {}
    for pair in read_pairs_file(shared / "data/pairs.parquet", split="dev", langs=["bn"], sources=["dakshina"]):
        references.setdefault(pair.roman, set()).add(pair.native)
    words = list(references)[::6]
    ranked, alone = ([found[0] for found in each.suggest(words, "bn", k=1)] for each in (xlit, model_alone))
    right, right_alone = (
        np.array([top.text in references[word] for word, top in zip(words, tops, strict=True)])
        for tops in (ranked, alone)
    )
    assert right.mean() > right_alone.mean() + 0.1
    confidence = np.array([top.probability for top in ranked])
    for sure in (confidence > 0.8, confidence <= 0.8):
        assert confidence[sure].mean() == pytest.approx(right[sure].mean(), abs=0.08)
