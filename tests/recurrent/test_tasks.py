import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import load_file

from indicxlit_hf import Transliterator, XlitError
from indicxlit_hf.data.prose import Prose
from indicxlit_hf.generation import TextGenerator
from indicxlit_hf.training.optimizers import learning_rate
from indicxlit_hf.training.recipe import Recipe
from indicxlit_hf.training.tasks.language_model import LanguageModelTask
from indicxlit_hf.training.tasks.sentences import read_translations, score_translations

SYLLABLES = {"ka": "का", "mi": "मि", "ru": "रु", "to": "तो"}
DOCUMENTS = [" ".join(random.Random(at).choices(list(SYLLABLES.values()), k=6)) + f" {at}" for at in range(1500)]


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO(), row_group_size=300)
    return file.getvalue()


@pytest.fixture
def sangraha(hub):
    """Laid out as on the Hub: a folder for each quality and language."""
    shards = {"verified/hin/data-0": DOCUMENTS[:700], "verified/hin/data-1": DOCUMENTS[700:],
              "verified/tam/data-0": ["வணக்கம்"], "unverified/hin/data-0": ["कचरा"]}  # fmt: skip
    files = {f"{name}.parquet": parquet([{"doc_id": "0", "text": text, "type": "web"} for text in texts])
             for name, texts in shards.items()}  # fmt: skip
    hub.add("ai4bharat/sangraha", files, repo_type="dataset")


@pytest.mark.parametrize(("tokenizer", "joint"), [("characters", False), ("bpe", True), ("wordpiece", False)])
def test_a_word_model_is_trained_and_then_served_by_the_one_search(run, tmp_path, tokenizer, joint):
    words = {a + b: SYLLABLES[a] + SYLLABLES[b] for a in SYLLABLES for b in SYLLABLES}
    (pairs := tmp_path / "pairs.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in words.items()), encoding="utf-8")
    folder = run("baseline", tmp_path / "run", data=pairs, dev_data=pairs, cache_dir=tmp_path / "cache", max_steps=50,
                 tokenizer=tokenizer, joint=joint, vocab_size=24, batch_size=16, sort_steps=1, learning_rate=0.04,
                 config={"embedding_size": 16, "hidden_size": 32})  # fmt: skip
    assert Transliterator.from_pretrained(folder).to_native(list(words), "hi") == list(words.values())


def test_the_translator_handles_sentences_that_it_never_saw(translator):
    splits = read_translations(str(translator.parent / "hin.txt"), "hi", 10)
    assert not splits["test"].keys() & splits["train"].keys()
    outputs = TextGenerator.from_pretrained(translator).generate(list(splits["test"]))
    assert score_translations(outputs, splits["test"]) == pytest.approx({"bleu": 100, "chrf": 100})
    assert "#" not in (translator / "tokenizer.json").read_text(encoding="utf-8")  # the attributions


def test_the_translator_leaves_its_curves(translator):
    logged = {name for entry in json.loads((translator / "history.json").read_text()) for name in entry}
    assert logged >= {f"{side}/{name}" for side in ("train", "dev") for name in ("loss", "token_accuracy")}
    assert (translator / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("recipe", "changes"), [("translation", {}), ("hindi-lm-small", {"sequence_length": 8})])
def test_a_run_does_not_resume_on_other_text(run, tmp_path, recipe, changes):
    def write(word):
        (tmp_path / "a.txt").write_text("".join(f"Go {at}.\t{word}।\n" for at in range(30)), encoding="utf-8")

    settings = changes | {"data": tmp_path / "a.txt", "held_out": 3, "batch_size": 2, "config": {"hidden_size": 8}}
    write("जाओ")
    run(recipe, tmp_path / "run", max_steps=1, **settings)
    write("चलो")
    with pytest.raises(XlitError, match="has changed since"):
        run(recipe, tmp_path / "run", max_steps=2, **settings)


def test_the_full_recipe_has_its_schedule():
    (settings,) = Recipe.open("hindi-lm").runs()
    rates = [learning_rate(settings, step, settings.max_steps) for step in (1000, 2000, settings.max_steps)]
    assert rates == pytest.approx([1.5e-4, 3e-4, 3e-5])


@pytest.mark.parametrize("is_file", [False, True])
def test_windows_cover_the_stream_once_and_their_ends_survive_json(sangraha, tmp_path, is_file):
    (file := tmp_path / "prose.txt").write_text("\n\n".join(DOCUMENTS), encoding="utf-8")
    source = (str(file), "hi") if is_file else ("ai4bharat/sangraha", "hi", "verified/hin")
    prose, windows = Prose(*source, window_characters=9000), []
    while not windows or windows[-1].end:
        start = json.loads(json.dumps(windows[-1].end)) if windows else None
        windows.append(prose.window(start))
        assert Prose(*source, window_characters=9000).window(start).documents == windows[-1].documents
    assert len(windows) > 2
    assert sorted(text for each in windows for texts in each.documents.values() for text in texts) == sorted(DOCUMENTS)


def test_the_full_recipe_streams_from_the_hub_and_resumes_to_the_same_weights(run, sangraha, tmp_path, monkeypatch):
    small = {"config": {"hidden_size": 8}, "vocab_size": 40, "batch_size": 64, "sequence_length": 32, "max_steps": 6,
             "window_characters": 1000, "save_steps": 3}  # fmt: skip
    whole = run("hindi-lm", tmp_path / "whole", **small)
    steps, batches = [], LanguageModelTask.batches

    def failing_once(task, step):
        steps.append(step)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return batches(task, step)

    monkeypatch.setattr(LanguageModelTask, "batches", failing_once)
    with pytest.raises(KeyboardInterrupt):
        run("hindi-lm", tmp_path / "broken", **small)
    state = json.loads((tmp_path / "broken/checkpoints/step-3/state.json").read_text())["task"]
    assert state["start"] and state["taken"]  # in the middle of a later window
    resumed = run("hindi-lm", tmp_path / "broken", **small)
    assert steps == [0, 1, 2, 3, 4, 3, 4, 5]
    ours, theirs = (load_file(each / "checkpoints/step-6/model.safetensors") for each in (whole, resumed))
    assert all((ours[name] == theirs[name]).all() for name in theirs)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.TXT", "\ufeffएक\r\n\r\n दो \r\n".encode()),
        ("a.jsonl", '{"Text": "एक"}\n{"Text": null}\n{"Text": "दो"}\n'.encode()),
        ("a.ndjson", '{"text": "एक\\ud83d", "score": NaN}\n\n{"text": "दो", "lang": "hin"}'.encode()),
        ("a.csv", "My texts\n\nid;Text ;LANG\n1;एक;hi\n2;ஒன்று;ta\n3;दो;\n".encode()),
        ("train.hi", "एक\rदो".encode()),
        ("a[1].parquet", parquet([{"lang": a, "text": b} for a, b in [("Hindi", "एक"), ("ta", "ஒன்று"), (None, "दो")]])),
    ],
)
def test_prose_is_read_as_people_save_it(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    documents = Prose(str(tmp_path / name), "hi").window().documents
    assert sorted(text for texts in documents.values() for text in texts) == ["एक", "दो"]


@pytest.mark.parametrize(
    ("recipe", "name", "content", "message"),
    [
        ("hindi-lm-small", "a.jsonl", b'{"body": "x"}', "no column 'text'"),
        ("hindi-lm-small", "a.txt", "एक".encode(), "too few"),
        ("hindi-lm-small", "a.txt", "एक".encode("utf-16"), "(?i)utf-8"),
        ("hindi-lm-small", "a.jsonl", b"", "no column 'text'"),
        ("hindi-lm-small", "a.jsonl", b'{"text": "x"}\n{"text": "y",}', "line 2"),
        ("hindi-lm-small", "a.html", b"<p>x</p>", "markup"),
        ("hindi-lm-small", "a.parquet", b"x", "a.parquet"),
        ("translation", "a.txt", "Go.\tजाओ।\n".encode(), "too few"),
    ],
)
def test_unfit_data_is_refused_with_its_cause(run, tmp_path, recipe, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(XlitError, match=message):
        run(recipe, tmp_path / "run", data=tmp_path / name)


def test_the_language_model_reads_the_encoding_that_is_named(run, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(DOCUMENTS[:60]), encoding="utf-16")
    settings = {
        "data": tmp_path / "a.txt",
        "held_out": 3,
        "batch_size": 2,
        "config": {"hidden_size": 8},
        "max_steps": 1,
    }
    with pytest.raises(XlitError, match="--encoding"):
        run("hindi-lm-small", tmp_path / "run", **settings)
    folder = run("hindi-lm-small", tmp_path / "run", encoding="utf-16", **settings)
    assert "का" in (folder / "tokenizer.json").read_text(encoding="utf-8")
