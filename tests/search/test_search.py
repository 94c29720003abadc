import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from indicxlit_hf import Transliterator, XlitError, model_dir
from indicxlit_hf.languages import DEVANAGARI, LATIN
from indicxlit_hf.models.folder import ModelFolder
from indicxlit_hf.search.beam import Beam
from indicxlit_hf.search.decoder import Decoder
from indicxlit_hf.search.int8.network import Int8Network, Int8Steps
from indicxlit_hf.search.int8.product import instruction_set
from indicxlit_hf.search.torch_network import TorchNetwork

WORDS = ["a", "ghar", "bharat", "namaste", "pustakalay", "vishwavidyalay", "antarrashtriyakaran", "computer", "shakti"]
BEAM = Beam(4, (4.0, 4.0, 4.0))
needs_int8 = pytest.mark.skipif(not instruction_set(), reason="this CPU has no int8 dot product")


@pytest.fixture(scope="module")
def decoder():
    return Decoder.load(ModelFolder.open(), threads=1)


def on_torch(decoder, layers=None, threads=1):
    return Decoder(TorchNetwork.load(ModelFolder.open(), layers, "cpu", threads), decoder.vocabulary)


def made_up_words(count):
    rng = random.Random(0)
    syllables = [
        start + end for start in ["k", "bh", "r", "sh", "t", "m", "pr", "v"] for end in ["a", "i", "ee", "u", "an"]
    ]
    return ["".join(rng.choices(syllables, k=rng.randint(1, 7))) for _ in range(count)]


def test_the_search_finds_what_generate_finds(decoder):
    tokenizer, model = AutoTokenizer.from_pretrained(model_dir()), AutoModelForSeq2SeqLM.from_pretrained(model_dir())
    inputs = tokenizer([f"__hi__ {word}" for word in WORDS], padding=True, return_tensors="pt")
    expected = tokenizer.batch_decode(model.generate(**inputs), skip_special_tokens=True)
    for each in (decoder, on_torch(decoder)):
        assert [found.texts[0] for found in each.search(WORDS, "__hi__", DEVANAGARI, BEAM)] == expected


@needs_int8
@pytest.mark.parametrize("layers", [None, 2])
def test_int8_scores_are_close_to_float32(decoder, layers):
    quick = Decoder.load(ModelFolder.open(), threads=1, fast=bool(layers))
    assert isinstance(quick.network, Int8Network)
    found = quick.search(WORDS, "__hi__", DEVANAGARI, BEAM)
    exact = on_torch(decoder, layers).score(WORDS, [each.texts[0] for each in found], "__hi__", DEVANAGARI)
    assert [each.scores[0] for each in found] == pytest.approx([tokens.sum() for tokens in exact], abs=0.12)


@needs_int8
def test_a_result_does_not_depend_on_its_batch(decoder):
    words = made_up_words(120)
    together = decoder.search(words, "__hi__", DEVANAGARI, BEAM)
    assert together[:30] == [decoder.search([word], "__hi__", DEVANAGARI, BEAM)[0] for word in words[:30]]
    assert together == decoder.search(words[::-1], "__hi__", DEVANAGARI, BEAM)[::-1]


@needs_int8
def test_spare_hypotheses_leave_the_contenders_alone(decoder):
    words = made_up_words(60)
    plain, wide = (decoder.search(words, "__hi__", DEVANAGARI, Beam(4, BEAM.gaps, wanted)) for wanted in (1, 10))
    assert [each.texts for each in plain] == [each.texts[: each.contenders] for each in wide]
    assert sum(len(each.texts) >= 10 for each in wide) > 55


@needs_int8
def test_a_wide_beam_gets_a_smaller_batch(decoder, monkeypatch):
    rows, advance = [], Int8Steps.advance
    monkeypatch.setattr(Int8Steps, "advance", lambda self, *step: rows.append(len(step[0])) or advance(self, *step))
    monkeypatch.setattr("indicxlit_hf.search.decoder._MOST_ROWS", 64)
    found = decoder.search(WORDS, "__hi__", DEVANAGARI, Beam(32, (99.0, 99.0, 99.0)))
    assert 32 < max(rows) <= 64 and all(each.contenders > 4 for each in found)


def test_forced_scores_are_the_searchs(decoder):
    (found,) = decoder.search(["भारत"], "__hi__", LATIN, BEAM)
    forced = decoder.score(["भारत"] * (len(found.texts) + 2), [*found.texts, "भ", "a" * 99], "__hi__", LATIN)
    assert [tokens.sum() for tokens in forced] == pytest.approx([*found.scores, -np.inf, -np.inf], abs=1e-3)


PROBE = """
import json, sys
from indicxlit_hf import Transliterator
from indicxlit_hf.search.int8.product import instruction_set
found = Transliterator.from_pretrained(rank=False).suggest(sys.argv[1:], "hi", k=2)
imported = sorted({"torch", "transformers"} & set(sys.modules))
print(json.dumps([getattr(instruction_set(), "name", None), found, imported]))
"""


@pytest.mark.parametrize(
    ("flag", "features", "name"),
    [
        ("avx2", "+avx2,+fma,+f16c", "AVX2"),
        ("avx_vnni", "+avx2,+fma,+f16c,+avxvnni", "AVX-VNNI"),
        ("sse4_2", "+sse4.2", None),
    ],
)
def test_lesser_cpus_give_the_same_results(model_alone, tmp_path, flag, features, name):
    if flag not in (Path("/proc/cpuinfo").read_text().split() if sys.platform == "linux" else ()):
        pytest.skip(f"this CPU lacks {flag}")
    capped = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    environment = os.environ | capped | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    done = subprocess.run([sys.executable, "-c", PROBE, *WORDS], env=environment, capture_output=True, check=True)
    used, found, imported = json.loads(done.stdout)
    assert (used, imported) == (name, [] if name else ["torch", "transformers"])
    for got, expected in zip(found, model_alone.suggest(WORDS, "hi", k=2), strict=True):
        assert got[0] == [expected[0].text, pytest.approx(expected[0].probability, abs=1e-6 if name else 0.05)]


def test_onednn_does_not_matter(decoder):
    with torch.backends.mkldnn.flags(enabled=False):
        for each in (decoder, on_torch(decoder)):
            assert each.search(["bharat"], "__hi__", DEVANAGARI, BEAM)[0].texts[0] == "भारत"


def test_torchs_thread_setting_is_lent_and_restored(decoder):
    before = torch.get_num_threads()
    network = on_torch(decoder, threads=before + 1).network
    with network.start(*decoder.vocabulary.sources(["ram"], "__hi__"), (2,)):
        assert torch.get_num_threads() == before + 1
    assert torch.get_num_threads() == before


@pytest.mark.parametrize("change", [{"vocab_size": 2000}, {"decoder_layers": 7}, {"encoder_ffn_dim": 2048}])
def test_a_config_that_does_not_fit_the_weights_is_refused(tmp_path, change):
    for name in ("model.safetensors", "tokenizer.json", "generation_config.json"):
        shutil.copyfile(Path(model_dir()) / name, tmp_path / name)
    (tmp_path / "config.json").write_text(json.dumps(ModelFolder.open().config | change))
    with pytest.raises(XlitError, match="damaged"):
        Transliterator.from_pretrained(tmp_path)
