import json
import re
import runpy
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from indicxlit_hf import Transliterator, XlitError, model_dir
from indicxlit_hf.evaluation import evaluate_pairs
from indicxlit_hf.files.pairs import Pair
from indicxlit_hf.hub.dataset_card import dataset_card
from indicxlit_hf.hub.endpoint import EndpointHandler
from indicxlit_hf.hub.markdown import plain
from indicxlit_hf.hub.model_card import model_card, space_card
from indicxlit_hf.hub.pushing import push_model
from indicxlit_hf.hub.record import Record, add_results, write_provenance
from indicxlit_hf.models.folder import ModelFolder

CARDS = Path(__file__).parents[2] / "model_cards"


def card_of(folder, repo_id="me/xlit"):
    return model_card(Record.read(ModelFolder.open(folder)).with_credit(), repo_id)


def pushed_card(hub, folder):
    push_model(folder, "me/xlit")
    return ModelCard(hub.repo("me/xlit").files["README.md"].decode())


def figures(card, metric="accuracy"):
    return [each.metric_value for each in card.data.eval_results or () if each.metric_type == metric]


def change_config(folder, **abilities):
    config = json.loads((folder / "config.json").read_text())
    config["transliteration"] |= abilities
    (folder / "config.json").write_text(json.dumps(config))


def test_the_samples_run_and_print_what_they_say(hub, run_samples):
    card = pushed_card(hub, model_dir())
    names = run_samples(card)
    assert {"xlit", "pipe"} <= names.keys()
    assert names["tokenizer"].decode(names["ids"][0], skip_special_tokens=True) == "मेरा"
    answer, request = re.search(r"this request with `(.*?)`:\s*```json(.*?)```", card.text, re.DOTALL).groups()
    assert EndpointHandler(model_dir())(json.loads(request)) == json.loads(answer)


def test_the_metadata_has_what_the_hub_shows(xlit):
    data = card_of(model_dir()).data
    assert (data.pipeline_tag, data.license, data.library_name) == ("translation", "cc-by-sa-4.0", "transformers")
    assert {"hi", "doi", "ur"} <= set(data.language)
    assert "ja" not in data.language
    assert {example["text"].isascii() for example in data.widget} == {True, False}
    for example in data.widget:
        lang = example["example_title"].replace("Roman to ", "").replace(" to Roman", "")
        convert = xlit.to_native if example["text"].isascii() else xlit.to_roman
        assert example["output"] == {"text": convert(example["text"], lang)}
        assert " " in example["text"]


def test_the_committed_cards_are_current():
    record = Record.read(ModelFolder.open()).with_credit()
    hint = "Measure the bundled model and run model_cards/generate.py"
    assert record.results, hint
    assert (CARDS / "model.md").read_text(encoding="utf-8") == str(model_card(record, "OWNER/indicxlit-hf")), hint
    assert (CARDS / "space.md").read_text(encoding="utf-8") == str(space_card(record, "OWNER/indicxlit-hf")), hint


def test_the_committed_data_set_card_is_current(shared):
    pairs_card = runpy.run_path(str(CARDS / "generate.py"))["pairs_card"]
    assert (CARDS / "dataset.md").read_text(encoding="utf-8") == str(pairs_card(shared / "data" / "pairs.parquet"))


def test_measured_results_reach_the_index_and_the_tables(tuned):
    pairs = [Pair("ghar", "घर", "hi"), Pair("pani", "जल", "hi"), Pair("amma", "அம்மா", "ta")]
    add_results(tuned, evaluate_pairs(Transliterator.from_pretrained(tuned), pairs, to="native").to_dict())
    card = card_of(tuned)
    assert figures(card) == [75.0]
    assert re.search(r"\| Hindi +\| +50.00 \|\n\| Tamil +\| +100.00 \|", card.text)
    assert re.search(r"No results are recorded for Assamese, .*Gujarati, Kannada", card.text)


def test_a_saved_copy_keeps_the_card(copy, report, tmp_path):
    assert str(card_of(copy)) == str(card_of(model_dir()))
    add_results(copy, report(copy))
    Transliterator.from_pretrained(copy).save_pretrained(tmp_path / "again")
    assert 71.25 in figures(card_of(tmp_path / "again"))


def test_other_weights_inherit_no_figures_and_no_history(tuned):
    card = card_of(tuned)
    assert card.data.eval_results is None
    assert "was not recorded" in card.text
    assert "H100" not in card.text


def test_other_ranking_data_voids_the_results_but_not_the_history(copy, report):
    add_results(copy, report(copy))
    (copy / "ranking").mkdir(exist_ok=True)
    (copy / "ranking" / "more.json").write_text("{}")
    record = Record.read(ModelFolder.open(copy))
    assert (record.results, record.provenance.method) == ([], "trained")


def test_a_fine_tuned_model_has_its_own_card(tuned, report, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clients").mkdir()
    (tmp_path / "clients" / "acme.csv").touch()
    data = ["clients/acme.csv", "me/pairs"]
    settings = {"learning_rate": 3e-5, "recipe": "/home/acme/mine.toml"}
    write_provenance(tuned, "fine-tuned", data=data, base=ModelFolder.open(), settings=settings)
    add_results(tuned, report(tuned, 50.0, source=None, k=1))
    add_results(tuned, report(tuned, 58.5, source=None))
    add_results(tuned, report(tuned, 40.0, source=None, languages=["ta"]))
    card = card_of(tuned)
    assert figures(card) == [58.5, 40.0]
    assert (card.data.license, card.data.datasets[0]) == ("cc-by-sa-4.0", "me/pairs")
    for phrase in (
        "fine-tuned from the model that `indicxlit-hf` bundles",
        "| learning rate | 3e-05 |",
        "Roark et al.",
    ):
        assert phrase in card.text
    assert "H100" not in card.text
    assert "acme" not in str(card) + (tuned / "card.json").read_text()


def test_a_subset_of_a_hub_data_set_is_credited_and_a_vanished_file_is_not(tuned):
    write_provenance(tuned, "trained", data=["me/pairs:hindi"])
    provenance = Record.read(ModelFolder.open(tuned)).provenance
    assert (provenance.datasets, provenance.local_data) == (["me/pairs"], False)
    assert "datasets/me/pairs)" in provenance.credit[0]
    write_provenance(tuned, "trained", data=["clients/acme.csv"])
    assert "acme" not in (tuned / "card.json").read_text()


def test_a_base_from_the_hub_is_named(hub, recurrent, tuned):
    hub.add("me/base-model", recurrent / "words")
    write_provenance(tuned, "fine-tuned", base=ModelFolder.open("me/base-model"))
    assert card_of(tuned).data.base_model == "me/base-model"


def test_results_of_another_model_are_refused(tuned, report):
    with pytest.raises(XlitError, match="These results are of the model"):
        add_results(tuned, report(Path(model_dir())))


@pytest.mark.parametrize("figure", [float("nan"), None, "n/a"])
def test_what_is_no_figure_is_refused(copy, report, figure):
    with pytest.raises(XlitError, match="top_1 for hi is"):
        add_results(copy, report(copy, figure))


@pytest.mark.parametrize(("limit", "shown"), [(40, True), (2000, False)])
def test_a_sample_is_called_one(recurrent, report, limit, shown):
    record = Record.read(ModelFolder.open(recurrent / "words")).with_report(report(recurrent / "words", limit=limit))
    assert (f"at most {limit} a language" in model_card(record, "me/rnn").text) == shown


def test_a_companions_results_stay_off_the_card(tuned, report):
    add_results(tuned, report(tuned, 12.0, languages=["ja"]))
    assert figures(card_of(tuned)) == []


def test_a_one_way_import_promises_one_way(hub, tuned, run_samples):
    change_config(tuned, directions=["roman"], languages=["te"])
    write_provenance(tuned, "imported")
    card = pushed_card(hub, tuned)
    assert "from Telugu to Roman letters" in card.text
    assert "fairseq" in card.text
    assert [example["example_title"] for example in card.data.widget] == ["Telugu to Roman"]
    assert run_samples(card)["results"][0]["translation_text"].isascii()


def test_a_language_outside_the_table_is_shown_both_ways(tuned):
    change_config(tuned, languages=["hi", "bho"], scripts={"bho": "Deva"})
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (tuned / name).write_bytes((tuned / name).read_bytes().replace(b"__mai__", b"__bho__"))
    card = card_of(tuned)
    there, back = card.data.widget[:2]
    assert (there["example_title"], back["example_title"]) == ("Roman to bho", "bho to Roman")
    assert back["text"] == there["output"]["text"]
    assert "bho" in card.data.language


@pytest.mark.parametrize(
    ("name", "task", "languages", "measures"),
    [
        ("words", "translation", ["doi", "hi"], {"top_1": 1.5}),
        ("translator", "translation", ["en", "hi"], {"bleu": 2.5, "chrf": 11.0}),
        ("language-model", "text-generation", ["hi"], {"perplexity": 321.0}),
    ],
)
def test_recurrent_models_get_true_cards(hub, recurrent, run_samples, name, task, languages, measures):
    results = {"settings": {"split": "test"}, "results": [{"source": "Tatoeba", "languages": {"hi": measures}}]}
    push_model(recurrent / name, "me/rnn", results=[results], credit="tatoeba")
    files = hub.repo("me/rnn").files
    card = ModelCard(files["README.md"].decode())
    assert (card.data.pipeline_tag, card.data.language, card.data.license) == (task, languages, None)
    assert [each.metric_value for each in card.data.eval_results] == list(measures.values())
    assert "CC BY 2.0 FR" in card.text
    assert "Dakshina" not in card.text
    assert "needs neither the package" not in card.text
    assert ("handler.py" in files) == (name == "words")
    assert type(run_samples(card)["model"]).__name__.startswith("Recurrent")


def test_only_a_transliteration_model_gets_a_space(recurrent, tmp_path):
    with pytest.raises(XlitError, match="for transliteration models"):
        push_model(recurrent / "translator", "me/rnn", space=True, dry_run=tmp_path / "out")


@pytest.mark.parametrize("content", ["{", '{"format": 1}', '{"format": 2}'])
def test_a_damaged_record_is_named(copy, content):
    (copy / "card.json").write_text(content)
    with pytest.raises(XlitError, match=r"card\.json"):
        Record.read(ModelFolder.open(copy))


@pytest.mark.parametrize(("rows", "category"), [(999, "n<1K"), (1000, "1K<n<10K"), (26_000_000, "10M<n<100M")])
def test_a_data_sets_size_category(rows, category):
    assert dataset_card({"train": {"hi": rows}}, {"train": "train.parquet"}).data.size_categories == [category]


@given(st.text("ab \n\\`*_[]()<>|$&;#!~", min_size=1))
def test_users_text_stays_text_in_a_table(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(f"| a |\n|---|\n| {plain(text)} |")
    cell = [token for token in tokens if token.type == "inline"][-1].children
    assert {part.type for part in cell} <= {"text"}
    assert "".join(part.content for part in cell) == " ".join(text.split())
