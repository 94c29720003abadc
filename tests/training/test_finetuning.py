import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from fairseq_release import write_release
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from transformers import MBartForConditionalGeneration

from indicxlit_hf import Transliterator, XlitError
from indicxlit_hf.files.pairs import Pair
from indicxlit_hf.hub.record import Record
from indicxlit_hf.models.config import abilities, transformer_config, word_generation_config
from indicxlit_hf.models.export import export_model
from indicxlit_hf.models.fairseq import load_fairseq
from indicxlit_hf.models.folder import ASSETS, ModelFolder
from indicxlit_hf.models.tokenizer import CharacterTokenizer
from indicxlit_hf.training.finetuning import finetune, trainer
from indicxlit_hf.training.finetuning.command import parse_flags
from indicxlit_hf.training.finetuning.lessons import read_lessons, split_by_word
from indicxlit_hf.training.finetuning.trainer import training_arguments

ROOT = Path(__file__).parents[2]
HINDI = {"kamal": "कमल", "bharat": "भारत", "ram": "राम", "mela": "मेला", "tala": "ताला", "keli": "केली"}
SANTALI = {"ala": "ᱟᱞᱟ", "mit": "ᱢᱤᱛ", "bar": "ᱵᱟᱨ", "hor": "ᱦᱚᱨ"}
STEADY = {"lr_scheduler_type": "constant", "bf16": False}
QUICKLY = STEADY | {"learning_rate": 5e-3, "max_steps": 100, "eval_steps": 100}


def write(path, pairs, header="roman,native"):
    rows = pairs.items() if isinstance(pairs, dict) else pairs
    path.write_text("\n".join([header, *map(",".join, rows)]), encoding="utf-8")
    return path


def checkpoints(folder):
    return sorted(int(path.name.partition("-")[2]) for path in folder.glob("checkpoint-*"))


def lessons(source, lang=(), validation=None, relative=None):
    return read_lessons(
        ModelFolder.open(), source, validation, lang=list(lang), relative=relative, encoding="utf-8", seed=0
    )


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    tokenizer = CharacterTokenizer.train(HINDI.items(), ["hi"])
    shape = {"encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64, "d_model": 32}
    config = transformer_config(
        tokenizer, **shape, dropout=0.0, transliteration=abilities(["hi"], ["native", "roman"], 1)
    )
    torch.manual_seed(0)
    model = MBartForConditionalGeneration(config)
    model.generation_config = word_generation_config(config)
    return export_model(model, tokenizer, tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def hindi(tmp_path):
    return write(tmp_path / "hindi.csv", HINDI)


def test_both_directions_and_the_early_exit_learn(tiny, hindi, tmp_path):
    outcome = finetune(hindi, tmp_path / "tuned", lang="Hindi", validation=hindi, model=tiny, **QUICKLY)
    for to in ("native", "roman"):
        assert (outcome.before[to, False].mean().top_1, outcome.after[to, False].mean().top_1) == (0, 100)
    fast = Transliterator.from_pretrained(outcome.folder, fast=True)
    assert fast.to_native(list(HINDI), "hi") == list(HINDI.values())
    assert fast.to_roman(list(HINDI.values())) == list(HINDI)
    record = Record.read(fast.folder)
    assert (record.provenance.method, record.provenance.settings["pairs"]) == ("fine-tuned", len(HINDI))
    assert {result.languages["hi"]["top_1"] for result in record.results} == {100}


def test_ranking_is_kept_but_does_not_overrule_what_was_taught(xlit, model_alone, tmp_path):
    words = "pahar kam bat rat tar par das nam sath bad kal man har jan dam kar mal lal bhar pal".split()  # noqa: SIM905
    spellings = zip(words, model_alone.to_native(words, "hi"), xlit.to_native(words, "hi"), strict=True)
    (untaught, _, listed), *overruled = [each for each in spellings if each[1] != each[2]]
    taught = {word: alone for word, alone, _ in overruled}
    pairs = write(tmp_path / "pairs.csv", taught | HINDI)
    settings = {"max_steps": 1, "learning_rate": 0.0, "save_strategy": "no"}
    tuned = Transliterator.from_pretrained(finetune(pairs, tmp_path / "tuned", lang="hi", **settings).folder)
    assert taught
    assert tuned.to_native([untaught, *taught], "hi") == [listed, *taught.values()]


def test_a_new_language_in_a_new_script_is_learnt(tiny, tmp_path):
    pairs = write(tmp_path / "santali.csv", SANTALI)
    settings = QUICKLY | {"learning_rate": 3e-3, "max_steps": 150, "eval_steps": 150}
    finetune(pairs, tmp_path / "tuned", lang="sat", validation=pairs, model=tiny, **settings)
    xlit = Transliterator.from_pretrained(tmp_path / "tuned")
    assert xlit.to_native(list(SANTALI), "sat") == list(SANTALI.values())
    assert xlit.to_roman(list(SANTALI.values())) == list(SANTALI)


def test_an_imported_model_takes_new_letters_and_label_smoothing(tmp_path):
    imported = export_model(*load_fairseq(write_release(tmp_path / "release").path), tmp_path / "imported")
    wanted = {"kamal": "कमल", "sur": "सुर", "tala": "ताला"}
    pairs = write(tmp_path / "pairs.csv", wanted)
    settings = QUICKLY | {"learning_rate": 1e-2, "label_smoothing_factor": 0.1, "eval_steps": 40, "max_steps": 120}
    outcome = finetune(pairs, tmp_path / "tuned", lang="hi", validation=pairs, model=imported, **settings)
    assert {to for to, _ in outcome.after} == {"native"}
    assert Transliterator.from_pretrained(outcome.folder).to_native(list(wanted), "hi") == list(wanted.values())
    history = json.loads((outcome.folder / "checkpoint-120/trainer_state.json").read_bytes())["log_history"]
    assert max(entry["loss"] for entry in history if "loss" in entry) < 10


def test_patience_stops_the_run_and_the_best_checkpoint_is_written(tiny, hindi, tmp_path):
    contrary = write(tmp_path / "contrary.csv", zip(HINDI, reversed(HINDI.values()), strict=True))
    settings = QUICKLY | {"max_steps": 300, "eval_steps": 4}
    folder = finetune(hindi, tmp_path / "tuned", lang="hi", validation=contrary, model=tiny, **settings).folder
    best = Record.read(ModelFolder.open(folder)).provenance.settings["steps"]
    assert checkpoints(folder) == [best, *range(best + 8, best + 21, 4)]
    written, kept = (load_file(each / "model.safetensors") for each in (folder, folder / f"checkpoint-{best}"))
    assert all(torch.equal(tensor, kept[name].half()) for name, tensor in written.items())


def test_a_run_resumes_and_replaces_nothing_unasked(tiny, hindi, tmp_path):
    def run(name, **settings):
        folder = finetune(hindi, tmp_path / name, lang="hi", model=tiny, **STEADY, **settings).folder
        return load_file(folder / "model.safetensors")

    whole, _ = run("whole", max_steps=4), run("halves", max_steps=2)
    with pytest.raises(XlitError, match="--overwrite"):
        run("halves", max_steps=4)
    torch.testing.assert_close(run("halves", max_steps=4, resume_from_checkpoint="last"), whole)
    with pytest.raises(XlitError, match="--overwrite"):
        run("whole", max_steps=4, resume_from_checkpoint=str(tmp_path / "halves/checkpoint-2"))
    (tmp_path / "halves/notes.txt").touch()
    run("halves", max_steps=1, overwrite=True)
    assert checkpoints(tmp_path / "halves") == [1]
    assert (tmp_path / "halves/notes.txt").exists()
    with pytest.raises(XlitError, match="holds the model to start from"):
        finetune(hindi, tiny, lang="hi", model=tiny, overwrite=True)


def test_the_script_runs_in_two_processes(tiny, hindi, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    flags = ["--pairs", hindi, "--lang", "hi", "--model", tiny, "--output_dir", tmp_path / "tuned", "--max_steps", "2"]
    done = subprocess.run(
        [*launch, "--nproc_per_node", "2", ROOT / "finetune.py", *flags],
        env=os.environ | {"ACCELERATE_USE_CPU": "true"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.count("top-1 before") == 1, done.stderr
    settings = Record.read(ModelFolder.open(tmp_path / "tuned")).provenance.settings
    assert settings["batch_size"] == 2 * training_arguments().per_device_train_batch_size


def test_flags_have_the_documented_defaults_and_follow_each_other():
    def arguments(*flags):
        given = parse_flags(["--pairs", "pairs.csv", "--output_dir", "tuned", *flags])
        assert given["patience"] == 5
        own = ("pairs", "lang", "validation", "model", "relative", "patience", "encoding", "overwrite")
        return training_arguments(**{name: value for name, value in given.items() if name not in own})

    plain = arguments()
    assert (plain.learning_rate, plain.save_total_limit, plain.load_best_model_at_end) == (3e-5, 5, True)
    stepped = arguments("--eval_steps", "7", "--bf16", "false")
    assert (stepped.eval_strategy, stepped.save_strategy, stepped.save_steps, stepped.bf16) == (
        "steps",
        "steps",
        7,
        False,
    )
    assert not arguments("--eval_strategy", "no").load_best_model_at_end
    assert not arguments("--save_strategy", "no").load_best_model_at_end
    with pytest.raises(XlitError, match=r"push_to_hub\.py"):
        arguments("--push_to_hub")


def test_the_launchers_cpu_flag_holds_on_a_machine_with_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("cuda"))
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: True)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    monkeypatch.setattr(trainer, "Seq2SeqTrainingArguments", dict)
    for flag, expected in (("True", (True, False)), ("False", (False, True))):
        monkeypatch.setenv("ACCELERATE_USE_CPU", flag)
        arguments = training_arguments()
        assert (arguments["use_cpu"], arguments["bf16"]) == expected


@given(st.sets(st.tuples(st.sampled_from("abcdefghijkl"), st.sampled_from("कखगघचछजझटठडढ")), min_size=2, max_size=14))
def test_no_word_is_in_both_training_and_validation(rows):
    pairs = [Pair(roman, native, "hi") for roman, native in rows] + [Pair("z", "ज्ञ", "hi")]
    train, validation = split_by_word(pairs, 0)
    assert train
    assert validation
    assert sorted(train + validation) == sorted(pairs)
    assert {word for pair in train for word in pair[:2]}.isdisjoint(word for pair in validation for word in pair[:2])
    assert split_by_word(pairs[::-1], 0) == (train, validation)


def test_a_files_own_splits_are_used_and_its_test_rows_are_not(tmp_path):
    rows = [("Naya Ghar", "नया घर", "train"), ("k2", "के", "train"), ("ram", "राम", "valid"), ("tala", "ताला", "test")]
    found = lessons(write(tmp_path / "pairs.csv", rows, "roman,native,split"), ["hi"])
    assert ([pair.roman for pair in found.train], [pair.roman for pair in found.validation]) == (
        ["naya", "ghar"],
        ["ram"],
    )
    assert found.left_out.total() == 1


@pytest.mark.parametrize(
    ("lang", "relative", "pairs", "expected"),
    [
        ("doi", None, HINDI, ("Deva", ["hi"])),
        ("bho", "Maithili", HINDI, ("Deva", ["mai"])),
        ("tcy", None, {"ura": "ಊರ", "pudar": "ಪುದರ್"}, ("Knda", ["kn"])),
    ],
)
def test_a_new_language_finds_its_script_and_relative(tmp_path, lang, relative, pairs, expected):
    ((language, codes),) = lessons(write(tmp_path / "pairs.csv", pairs), [lang], relative=relative).relatives.items()
    assert (language.code, (language.script.code, codes)) == (lang, expected)


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        (HINDI, {}, "--lang hi"),
        (HINDI, {"lang": ["hindu"]}, "Unknown language 'hindu'"),
        (HINDI, {"lang": ["ta"]}, "in Tamil script"),
        (HINDI, {"lang": ["hi"], "relative": "mr"}, "--relative is for a new language"),
        ({"ram": "राम", "raam": "राम"}, {"lang": ["hi"]}, "too few words"),
    ],
)
def test_unusable_pairs_are_refused(tmp_path, pairs, options, message):
    with pytest.raises(XlitError, match=message):
        lessons(write(tmp_path / "pairs.csv", pairs), **options)


@pytest.mark.filterwarnings("ignore:`gradient_checkpointing` is deprecated")  # its only name in Transformers 5.17
@pytest.mark.skipif(not (ASSETS / "katakana").is_dir(), reason="this copy has no katakana model")
def test_a_language_with_a_model_of_its_own_is_sent_there_and_fine_tuned(tmp_path):
    pairs = write(tmp_path / "pairs.csv", {"anna": "アンナ", "tom": "トム", "maria": "マリア"})
    with pytest.raises(XlitError, match=r"Add --model .*katakana"):
        lessons(pairs, ["ja"])
    with pytest.raises(XlitError, match="cannot be trained with --gradient_checkpointing"):
        finetune(pairs, tmp_path / "tuned", lang="ja", model=ASSETS / "katakana", gradient_checkpointing=True)
    outcome = finetune(pairs, tmp_path / "tuned", lang="ja", model=ASSETS / "katakana", max_steps=1)
    assert Transliterator.from_pretrained(outcome.folder).to_native("maria", "ja") == "マリア"
