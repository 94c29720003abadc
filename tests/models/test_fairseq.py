import json
import shutil
import zipfile
from fractions import Fraction

import pytest
import torch
from fairseq_release import CODES, write_release
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from typer.testing import CliRunner

from indicxlit_hf import Transliterator, XlitError
from indicxlit_hf.cli import app


def imported(source, folder, *flags):
    CliRunner().invoke(app, ["import-fairseq", str(source), str(folder), *flags], catch_exceptions=False)
    return AutoModelForSeq2SeqLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)


def log_probabilities(model, tokenizer, lang, word, output):
    batch = tokenizer(f"__{lang}__ {word}", text_target=output, return_tensors="pt")
    return model(**batch).logits[0].log_softmax(-1).gather(1, batch.labels.T)[:, 0].tolist()


def assert_alike(release, loaded, lang="hi", word="bharat", output="भारत"):
    expected = release.log_probabilities(lang, word, output).tolist()
    assert log_probabilities(*loaded, lang, word, output) == pytest.approx(expected, abs=1e-4)


def test_fairseqs_own_outputs_are_reproduced(shared, tmp_path):
    release = shared / "data/fairseq-tiny"
    model, tokenizer = imported(release, tmp_path)
    xlit = Transliterator.from_pretrained(tmp_path)
    cases = json.loads((release / "expected.json").read_bytes())["cases"]
    assert cases
    for case in cases:
        lang, word, forced, best = case["lang"], case["word"], case["teacher_forced"], case["nbest"][0]["text"]
        found = log_probabilities(model, tokenizer, lang, word, "".join(forced["tokens"][:-1]))
        assert found == pytest.approx(forced["logprobs"], abs=1e-4)
        assert xlit.to_native(word, lang) == best
        generated = model.generate(**tokenizer(f"__{lang}__ {word}", return_tensors="pt"))
        assert tokenizer.decode(generated[0], skip_special_tokens=True) == best


@pytest.mark.parametrize(("to", "word", "output"), [("native", "bharat", "भारत"), ("roman", "भारत", "bharat")])
def test_either_direction_is_imported_and_the_other_refused(tmp_path, to, word, output):
    release = write_release(tmp_path / "release", to)
    assert_alike(release, imported(release.path, tmp_path / "model"), "hi", word, output)
    xlit = Transliterator.from_pretrained(tmp_path / "model")
    assert xlit.folder.abilities == {"languages": ["hi", "ta"], "directions": [to]}
    assert xlit.folder.length_penalty == 1
    assert xlit.suggest(word, "hi")[0].text.isascii() == (to == "roman")
    with pytest.raises(XlitError, match="converts only to"):
        xlit.suggest(output, "hi")


def test_a_zip_with_a_top_folder_is_read(tmp_path):
    release = write_release(tmp_path / "release/v1.0")
    archive = shutil.make_archive(tmp_path / "release", "zip", tmp_path / "release")
    with zipfile.ZipFile(archive, "a") as opened:
        opened.writestr("__MACOSX/v1.0/transformer/._indicxlit.pt", "")
    assert_alike(release, imported(archive, tmp_path / "model"))


def test_the_language_list_fixes_the_order_of_the_tags(tmp_path):
    release = write_release(tmp_path / "release", codes=["ta", "en", "hi"])
    with pytest.raises(XlitError, match=r"lang_list\.txt that it was trained with"):
        imported(release.path, tmp_path / "model")
    (release.path / "lang_list.txt").write_bytes(b"\xef\xbb\xbfta \r\nen \r\nhi \r\n\r\n")
    assert_alike(release, imported(release.path, tmp_path / "model"))


def test_languages_named_in_the_checkpoint_need_no_list(tmp_path):
    release = write_release(tmp_path / "release", codes=CODES[::-1], langs=CODES[::-1])
    assert_alike(release, imported(release.path, tmp_path / "model"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"extra": Fraction(1, 2)}, r"fractions\.Fraction.*could run code"),
        ({"encoder_normalize_before": False}, "encoder_normalize_before=False"),
        ({"activation_fn": "tanh"}, "activation is tanh"),
        ({"lang_pairs": "en-hi,hi-en"}, "goes one way"),
        ({"lang_pairs": "en-xx"}, "trained on 'xx'"),
        ({"decoder_layers": 2}, "tensors do not fit"),
    ],
)
def test_what_cannot_be_imported_is_refused(tmp_path, changes, message):
    with pytest.raises(XlitError, match=message):
        imported(write_release(tmp_path / "release", **changes).path, tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_broken_releases_are_named(tmp_path):
    path = write_release(tmp_path / "release").path
    checkpoint = path / "transformer/indicxlit.pt"
    with pytest.raises(XlitError, match="Give the release's zip file or folder"):
        imported(checkpoint, tmp_path / "model")
    (path / "corpus-bin/dict.en.txt").unlink()
    with pytest.raises(XlitError, match=r"no dict\.en\.txt"):
        imported(path, tmp_path / "model")
    for damage in (lambda: checkpoint.write_bytes(checkpoint.read_bytes()[:9000]), lambda: torch.save([1], checkpoint)):
        damage()
        with pytest.raises(XlitError, match="damaged, or no fairseq checkpoint"):
            imported(path, tmp_path / "model")


def test_nothing_is_replaced_unasked(tmp_path):
    release = write_release(tmp_path / "release")
    imported(release.path, tmp_path / "model")
    with pytest.raises(XlitError, match="--overwrite"):
        imported(release.path, tmp_path / "model")
    assert_alike(release, imported(release.path, tmp_path / "model", "--overwrite"))
    before = set(tmp_path.rglob("*"))
    assert_alike(release, imported(release.path, tmp_path, "--overwrite"))
    assert before < set(tmp_path.rglob("*"))  # only a model is replaced, not what lies beside it
