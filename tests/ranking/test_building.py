import json
import sys
from itertools import product

import pytest
from typer.testing import CliRunner

from indicxlit_hf import Transliterator, XlitError
from indicxlit_hf.cli import app
from indicxlit_hf.languages import find_language
from indicxlit_hf.ranking.building import fitting
from indicxlit_hf.ranking.building.word_lists import read_word_lists
from indicxlit_hf.ranking.choices import Choices
from indicxlit_hf.ranking.ranker import Ranker


def run(*arguments):
    assert CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).exit_code == 0


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def zipfs(folder, *words):
    return Ranker(folder).word_model("hi").describe(words)[:, 0].tolist()


def test_a_word_model_of_ones_own_text_changes_the_answer(xlit, tmp_path):
    text = write(tmp_path / "prose.txt", "वह पहार गया। पहार, ऊँचा है।\n" * 2000)
    run("build-words", tmp_path / "mine", "-l", "Hindi", "--text", text)
    mine = Transliterator.from_pretrained(tmp_path / "mine")
    assert mine.to_native("pahar", "hi") == "पहार" != xlit.to_native("pahar", "hi")
    assert mine.suggest("vazhga", "ta") == xlit.suggest("vazhga", "ta")
    assert "पहार".encode() not in (tmp_path / "mine/ranking/hi.safetensors").read_bytes()


def test_a_file_needs_no_extra_but_a_data_set_names_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "datasets", None)
    with pytest.raises(XlitError, match=r"pip install '\.\[train\]'"):
        run("build-words", tmp_path / "mine", "-l", "hi", "--text", tmp_path)
    (tmp_path / "prose.txt").write_text("नदी\n" * 10, encoding="utf-16")
    run("build-words", tmp_path / "mine", "-l", "hi", "--text", tmp_path / "prose.txt", "--encoding", "utf-16")
    assert zipfs(tmp_path / "mine", "नदी", "पहाड़") == [3, 0]


def test_dogris_own_word_model_also_gives_its_context(tmp_path):
    run("build-words", tmp_path / "mine", "-l", "doi", "--text", write(tmp_path / "prose.txt", "राम दा घर।\n" * 50))
    ranker = Ranker(tmp_path / "mine")
    dogri, words = find_language("doi"), [Choices.only("कहा"), Choices(["की", "कि"], [-0.7, -0.7], [-0.7, -0.7], 2)]
    own, hindi = (ranker.context.rescore([words], language)[0][1] for language in (dogri, find_language("hi")))
    assert (
        dict(zip(own.texts, own.scores, strict=True))["कि"]
        < dict(zip(hindi.texts, hindi.scores, strict=True))["कि"] - 0.3
    )


def test_upstreams_lists_and_a_hub_corpus(hub, tmp_path):
    (lists := tmp_path / "word_prob_dicts").mkdir()
    write(lists / "hi_word_prob_dict.json", json.dumps({"भारत": 1e-3, "स\u095cक": 1e-5, "12": 0.1}))
    hub.add("me/prose", {"hin/train.jsonl": json.dumps({"text": "नदी " * 10})}, repo_type="dataset")
    run("build-words", tmp_path / "mine", "--words", lists, "--text", "me/prose", "--data-dir", "hin")
    assert zipfs(tmp_path / "mine", "भारत", "सड\u093cक", "नदी", "पहाड़") == [6, 4, 3, 0]


def test_a_word_table_as_people_save_it(tmp_path):
    path = write(tmp_path / "words.csv", "\ufeffMy words\r\n\r\nZipf; Word \r\n4,5;भारत\r\n;nan\r\n;\r\n")
    assert read_word_lists(path, ["hi"]) == {"hi": {"भारत": 4.5, "nan": 1.5}}
    with pytest.raises(XlitError, match="--lang"):
        read_word_lists(path, [])
    with pytest.raises(XlitError, match="line 2: zipf"):
        read_word_lists(write(path, "word,zipf\nभारत,12000\n"), ["hi"])


def test_the_ranker_learns_what_its_pairs_prefer(xlit, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "STEPS", 120)
    words = ["".join(parts) for parts in product(["ka", "ma", "pa", "sa"], ["ra", "la", "ta", "na"], "klmnr")]
    longest = {
        word: max((each.text for each in found), key=len)
        for word, found in zip(words, xlit.suggest(words, "hi", k=2), strict=True)
    }
    pairs = write(tmp_path / "pairs.csv", "".join(f"{word},{longest[word]}\n" for word in words))
    lines = (
        {"roman": words[at : at + 4], "native": [longest[word] for word in words[at : at + 4]], "lang": "Hindi"}
        for at in range(0, 80, 4)
    )
    sentences = write(tmp_path / "sentences.jsonl", "\n".join(map(json.dumps, lines)))
    run("fit-ranker", tmp_path / "mine", "--pairs", pairs, "--sentences", sentences, "-l", "hi")

    def agreement(model, joint):
        outputs = model.to_native(joint.join(words), "hi").split()
        return sum(output == longest[word] for word, output in zip(words, outputs, strict=True))

    mine = Transliterator.from_pretrained(tmp_path / "mine")
    for joint in ("\n", " "):
        assert agreement(mine, joint) > agreement(xlit, joint) + 10
