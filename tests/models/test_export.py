import json
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer, MBartForConditionalGeneration

from indicxlit_hf import XlitError, model_dir
from indicxlit_hf.models.config import SHAPE, abilities, transformer_config, word_generation_config
from indicxlit_hf.models.export import export_model
from indicxlit_hf.models.folder import ModelFolder
from indicxlit_hf.models.tokenizer import CharacterTokenizer

PAIRS = [("Bharat", "भारत"), ("amma", "அம்மா")]


@pytest.fixture
def tokenizer():
    return CharacterTokenizer.train(PAIRS, ["ta", "hi"])


@pytest.fixture
def model(tokenizer):
    config = transformer_config(tokenizer, d_model=16, encoder_layers=1, decoder_layers=1)
    config.transliteration = abilities(["hi", "ta"], ["native"])
    made = MBartForConditionalGeneration(config)
    made.generation_config = word_generation_config(config)
    return made


def test_tokenizer_learns_letters_and_takes_a_language(tokenizer):
    batch = tokenizer("Bharat", text_target="भारत", lang="Hindi")
    assert tokenizer.convert_ids_to_tokens(batch.input_ids) == ["__hi__", *"bharat", "</s>"]
    assert tokenizer.convert_ids_to_tokens(batch.labels) == [*"भारत", "</s>"]
    assert tokenizer(["z"], lang="doi").input_ids == [[4, tokenizer.unk_token_id, tokenizer.eos_token_id]]
    with pytest.raises(XlitError, match=r"Unknown language 'bn'.*ta \(Tamil\)"):
        tokenizer("amma", lang="bn")


def test_tokenizer_saves_as_a_plain_one(tokenizer, tmp_path):
    tokenizer(["a", "amma"], padding=True)
    tokenizer.save_pretrained(tmp_path)
    assert json.loads((tmp_path / "tokenizer.json").read_bytes())["padding"] is None
    plain = AutoTokenizer.from_pretrained(tmp_path)
    assert not isinstance(plain, CharacterTokenizer)
    assert plain("__ta__ amma") == tokenizer("amma", lang="ta")
    assert plain.decode(plain("__ta__ அம்மா").input_ids, skip_special_tokens=True) == "அம்மா"


def test_config_reproduces_the_bundled_model():
    config, bundled = (
        transformer_config(CharacterTokenizer.from_pretrained(model_dir())),
        AutoConfig.from_pretrained(model_dir()),
    )
    for field in [*SHAPE, "vocab_size", "tie_word_embeddings", "pad_token_id", "decoder_start_token_id"]:
        assert getattr(config, field) == getattr(bundled, field)
    with torch.device("meta"):
        assert round(MBartForConditionalGeneration(config).num_parameters() / 1e6, 1) == 11.3


def test_export_halves_the_size_and_mends_the_cache_without_touching_the_model(model, tokenizer, tmp_path):
    model.config.use_cache = model.generation_config.use_cache = False
    half = export_model(model, tokenizer, tmp_path / "half")
    full = export_model(model, tokenizer, tmp_path / "full", storage="float32")
    assert (half / "model.safetensors").stat().st_size < 0.55 * (full / "model.safetensors").stat().st_size
    assert (model.dtype, model.config.use_cache) == (torch.float32, False)
    loaded = AutoModelForSeq2SeqLM.from_pretrained(full)
    assert loaded.config.use_cache and loaded.generation_config.use_cache is not False
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), rtol=0, atol=0)
    assert len({path.stat().st_mode for path in half.iterdir()}) == 1


def test_export_replaces_only_the_model_and_carries_ranking_over(model, tokenizer, tmp_path):
    for name in ("old/ranking/words.json", "new/ranking/stale.json", "new/notes.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("{}")
    for source in ("old", "new"):
        folder = export_model(model, tokenizer, tmp_path / "new", ranking_from=tmp_path / source)
        assert [path.name for path in (folder / "ranking").iterdir()] == ["words.json"]
        assert (folder / "notes.txt").exists()


def test_weights_that_overflow_leave_the_old_model_in_place(model, tokenizer, tmp_path):
    before = {path: path.read_bytes() for path in Path(export_model(model, tokenizer, tmp_path)).iterdir()}
    model.final_logits_bias.fill_(1e6)
    with pytest.raises(XlitError, match="final_logits_bias"):
        export_model(model, tokenizer, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_copy_that_fails_leaves_the_old_model_in_place(model, tokenizer, tmp_path, monkeypatch):
    before = {path: path.read_bytes() for path in export_model(model, tokenizer, tmp_path).iterdir()}
    monkeypatch.setattr("shutil.copyfile", Mock(side_effect=OSError("No space left on device")))
    with pytest.raises(OSError, match="No space"):
        ModelFolder.open().copy_to(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
