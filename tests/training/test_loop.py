import json
import logging
import os
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from accelerate import Accelerator
from safetensors.torch import load_file
from toy_training import SHAPE, as_flags, toy_changes, toy_settings, write_toy_pairs

from indicxlit_hf import Transliterator, XlitError
from indicxlit_hf.data.cache import PairStore
from indicxlit_hf.hub.record import Record
from indicxlit_hf.models.folder import ModelFolder
from indicxlit_hf.training import loop
from indicxlit_hf.training.checkpoints import Checkpoints
from indicxlit_hf.training.command import main
from indicxlit_hf.training.journal import Journal
from indicxlit_hf.training.loop import train
from indicxlit_hf.training.tasks.words import WordTask

SCRIPT = str(Path(__file__).parents[2] / "train.py")
KILLED_WHILE_SAVING = """
import os, signal
from indicxlit_hf.training import checkpoints, command

def save_file(tensors, path, save=checkpoints.save_file):
    save(tensors, path)
    if "step-4" in str(path):
        os.truncate(path, 100)
        os.kill(os.getpid(), signal.SIGKILL)

checkpoints.save_file = save_file
command.main()
"""


@pytest.fixture(autouse=True)
def no_drawing(monkeypatch):
    """Each drawing takes as long as a toy run. The `learnt` run, which is set up first, still draws."""
    monkeypatch.setattr(Journal, "_draw", lambda *_: None)


def last_weights(settings):
    return load_file(Checkpoints(settings).last() / "model.safetensors")


def history(folder, name):
    entries = json.loads((Path(folder) / "history.json").read_bytes())
    return {entry["step"]: entry[name] for entry in entries if name in entry}


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    """The `best` recipe, both of its runs, through the command line."""
    folder = tmp_path_factory.mktemp("learnt")
    words = {"lang": ["hi", "hi", "en"], "word": ["क\u200c\u200cम\u200cल", "सलम", "plmsk"], "zipf": [4.5, 4.5, 5.0]}
    pq.write_table(pa.table(words | {"held": [False, True, False]}), folder / "words.parquet")
    changes = toy_changes(folder, max_steps=120, batch_size=64, learning_rate=0.01, dropout=0, early_exit_layer=1,
                          eval_words=20, words=folder / "words.parquet", report_to="tensorboard")  # fmt: skip
    main(["--recipe", "best", *as_flags(changes)])
    return folder / "run"


def test_a_run_writes_a_model_that_has_learnt_both_ways_and_has_a_fast_mode(learnt):
    assert history(learnt, "dev/top_1")[120] > 90
    assert history(learnt, "dev/top_1_to_roman/kn")[120] > 80
    for fast in (False, True):
        xlit = Transliterator.from_pretrained(learnt, fast=fast)
        assert (xlit.to_native("mnpl", "kn"), xlit.to_roman("सकल")) == ("ಮನಪಲ", "skl")


def test_a_run_leaves_curves_logs_a_card_and_one_checkpoint(learnt):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    assert (learnt / "curves.png").read_bytes().startswith(b"\x89PNG")
    events = EventAccumulator(str(learnt / "logs" / "indicxlit")).Reload()
    assert {each.step: each.value for each in events.Scalars("train/loss")} == pytest.approx(
        history(learnt, "train/loss")
    )
    assert [path.name for path in (learnt / "checkpoints").iterdir()] == ["step-120"]
    record = Record.read(ModelFolder.open(learnt))
    assert (record.provenance.settings["recipe"], len(record.results)) == ("best", 2)


def test_the_second_run_learns_from_words_that_the_first_romanised(learnt):
    made = PairStore.open(*learnt.glob("teacher/*/to-native-*.arrow"))
    assert [(pair.native, pair.lang, pair.source) for pair in made] == [("कमल", "hi", "romanised-common")] * 3
    assert "kml" in {pair.roman for pair in made}


def test_slips_doubted_pairs_and_validation_words_are_never_drawn(learnt, tmp_path):
    rows = ["kml,कमल,loose,20", "kmll,कमल,loose,1", "sspp,नलक,loose,5", "nnkk,पसम,clean,1"]
    (data := tmp_path / "noisy.csv").write_text("\n".join(["roman,native,source,count", *rows]), encoding="utf-8")
    settings = toy_settings(tmp_path, data=str(data), languages=["hi"], directions=["native"], config={})

    def drawn(**changes):
        task = WordTask(replace(settings, **changes), Accelerator())
        task.start(*task.create())
        return set(task.mixture.take(task.mixture.sampler.examples(0, 50)).sources.to_pylist()), task.data.dev

    assert drawn(model=str(learnt), dev_data=str(data), noisy_sources=["Loose"])[0] == {"kml", "nnkk"}
    sources, dev = drawn(config=SHAPE)
    assert len(dev) and sources == {"kml", "kmll", "sspp", "nnkk"} - {pair.roman for pair in dev}


def test_continuing_adds_letters_and_languages_and_never_ends_worse(learnt, tmp_path):
    (data := tmp_path / "more.csv").write_text("roman,native,lang\nkml,कमल,mr\nkmr,कमर,mr\nmn,मन,hi", encoding="utf-8")
    folder = train(
        toy_settings(tmp_path, model=str(learnt), config={}, data=str(data), dev_data=str(data), learning_rate=1.0)
    )
    scores = history(folder, "dev/top_1")
    assert scores[6] < scores[0]
    xlit = Transliterator.from_pretrained(folder, fast=True)
    assert [xlit.to_native("kml", lang) for lang in ("mr", "kn")] == ["कमल", "ಕಮಲ"]
    assert "र" in json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]


def test_a_run_killed_while_saving_resumes_to_the_same_weights(tmp_path):
    changes = {"save_steps": 2, "eval_steps": 3, "logging_steps": 2, "optimizer": "muon", "dropout": 0.3}
    whole, broken = (toy_settings(tmp_path, name, **changes) for name in ("whole", "broken"))
    command = [sys.executable, "-c", KILLED_WHILE_SAVING, *as_flags(toy_changes(tmp_path, "broken", **changes))]
    killed = subprocess.run(command, capture_output=True, text=True, env=os.environ | threads(torch.get_num_threads()))
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert Checkpoints(broken).last().name == "step-3"
    folders = train(whole), train(broken)
    torch.testing.assert_close(last_weights(whole), last_weights(broken), rtol=0, atol=0)
    assert len({(folder / "model.safetensors").read_bytes() for folder in folders}) == 1
    assert history(folders[0], "dev/loss") == history(folders[1], "dev/loss")
    assert [path.name for path in (folders[1] / "checkpoints").iterdir()] == ["step-6"]


def threads(number):
    return {"OMP_NUM_THREADS": str(number), "MKL_NUM_THREADS": str(number)}


def test_two_processes_match_one(tmp_path):
    changes = {"dropout": 0, "batch_size": 33, "max_grad_norm": 1, "early_exit_layer": 1, "logging_steps": 1}
    alone, pair = (toy_settings(tmp_path, name, **changes) for name in ("alone", "pair"))
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc_per_node=2", "--rdzv_backend=c10d",
              "--rdzv_endpoint=127.0.0.1:0", "--local_addr=127.0.0.1", SCRIPT]  # fmt: skip
    flags = as_flags(toy_changes(tmp_path, "pair", gradient_accumulation_steps=2, **changes))
    finished = subprocess.run([*launch, *flags], capture_output=True, text=True, env=os.environ | threads(1))
    assert finished.returncode == 0, finished.stderr
    assert finished.stderr.count("Processes: 2,") == 1
    train(alone)
    for name in ("train/loss", "dev/loss", "dev/top_1"):
        assert history(pair.output_dir, name) == pytest.approx(history(alone.output_dir, name), rel=1e-5)
    # A key's bias has no effect, so its gradient is rounding noise, which Adam blows up.
    one, two = ({k: v for k, v in last_weights(each).items() if "k_proj.bias" not in k} for each in (alone, pair))
    torch.testing.assert_close(one, two, rtol=0, atol=2e-5)


def test_any_encoder_decoder_trains(tmp_path):
    config = {"model_type": "t5", "d_model": 16, "d_kv": 4, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    settings = replace(toy_settings(tmp_path, max_steps=12, logging_steps=4, learning_rate=0.02, sort_steps=3),
                       config=config, dropout=None, gradient_checkpointing=True, directions=["roman"])  # fmt: skip
    losses = history(folder := train(settings), "train/loss")
    assert losses[12] < 0.9 * losses[1]
    assert Transliterator.from_pretrained(folder).to_roman("कमल").isascii()


def test_the_default_recipe_streams_aksharantar(hub, tmp_path):
    rows = {"train": ("kml", "कमल"), "valid": ("ml", "मल")}
    with zipfile.ZipFile(tmp_path / "hin.zip", "w") as archive:
        for split, (roman, native) in rows.items():
            archive.writestr(
                f"hin_{split}.json", json.dumps({"english word": roman, "native word": native, "source": "Dakshina"})
            )
    hub.add("ai4bharat/Aksharantar", {"hin.zip": tmp_path / "hin.zip", "tam.zip": "unread"}, repo_type="dataset")
    changes = toy_changes(tmp_path, languages="Hindi", directions="native", max_steps=2)
    del changes["data"]
    main(as_flags(changes))
    record = Record.read(ModelFolder.open(tmp_path / "run"))
    assert record.folder.abilities == {"languages": ["hi"], "directions": ["native"]}
    assert record.provenance.datasets == ["ai4bharat/Aksharantar"]
    assert record.provenance.credit == ["aksharantar", "dakshina"]


def test_a_time_limit_shortens_the_run_and_its_schedule(tmp_path, monkeypatch):
    clock, step = SimpleNamespace(seconds=0, monotonic=lambda: clock.seconds), loop.Stepper.step

    def slow_step(*given):
        clock.seconds += 6
        return step(*given)

    monkeypatch.setattr(loop, "time", clock)
    monkeypatch.setattr(loop.Stepper, "step", slow_step)
    rates = history(
        train(toy_settings(tmp_path, max_steps=1000, max_minutes=1, schedule="linear")), "train/learning_rate"
    )
    assert list(rates) == [1, 10] and rates[10] == pytest.approx(1e-3 / 8)


def test_a_folder_is_never_overwritten_by_another_run(learnt, tmp_path, caplog):
    settings = toy_settings(tmp_path, max_steps=2)
    with pytest.raises(XlitError, match="No pairs are left"):
        train(replace(settings, weights=[{"times": 0}]))
    train(settings)  # that attempt took no step, so it does not hold the folder
    with caplog.at_level(logging.INFO):
        train(settings)
    assert "ended at step 2" in caplog.text
    assert list(history(train(replace(settings, max_steps=3)), "dev/loss")) == [2, 3]
    with pytest.raises(XlitError, match="holds a run with seed 0, not 1"):
        train(replace(settings, seed=1))
    with pytest.raises(XlitError, match="holds a model, but no run"):
        train(replace(settings, output_dir=str(learnt / "checkpoints" / "step-120")))


@pytest.mark.parametrize("name", ["toy.csv", "dev.csv"])
def test_a_run_resumes_on_a_rewritten_file_but_not_on_changed_pairs(tmp_path, name):
    settings = toy_settings(tmp_path, max_steps=1, dev_data=str(write_toy_pairs(tmp_path / "dev.csv", 9)))
    train(settings)
    header, *rows = (tmp_path / name).read_text(encoding="utf-8").splitlines()
    for changed in ([*rows, "kk,कक,hi"], rows[::-1], [row.replace("s", "z") for row in rows]):
        (tmp_path / name).write_text("\n".join([header, *changed]), encoding="utf-8")
        with pytest.raises(XlitError, match="has changed since"):
            train(replace(settings, max_steps=2))
    (tmp_path / name).write_text("\n".join([header, *rows, ""]), encoding="utf-8")
    assert list(history(train(replace(settings, max_steps=2)), "dev/loss")) == [1, 2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"languages": "ta"}, "no word pairs to train on in ta"),
        ({"languages": "klingon"}, "Unknown language"),
        ({"config": {"d_modle": 8}}, "no field 'd_modle'"),
        ({"config": {"d_model": 30}}, "makes no encoder-decoder"),
        ({"recipe": "baseline", "config": {"hidden_size": 8}, "gradient_checkpointing": []}, "cannot be trained with"),
        ({"early_exit_layer": 2}, "more decoder layers"),
        ({"model": "bundled"}, "d_model of a trained model cannot change"),
        ({"report_to": "nowhere"}, "tracker 'nowhere'"),
        ({"words": "absent.parquet"}, "no Parquet file"),
        ({"learning_rate": 1e30, "logging_steps": 1}, "lower --learning_rate"),
    ],
)
def test_mistakes_end_in_one_line(tmp_path, changes, message):
    with pytest.raises(SystemExit, match=rf"\AError: [^\n]*{message}[^\n]*\Z"):
        main(as_flags(toy_changes(tmp_path, **changes)))
