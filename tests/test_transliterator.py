import csv
import json
import random
import threading
import unicodedata
from itertools import product

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from indicxlit_hf import Transliterator, XlitError, converter, lookup
from indicxlit_hf.languages import LANGUAGES
from indicxlit_hf.search.decoder import Decoder

INDIC = [language for language in LANGUAGES if not language.companion]
ROMAN_WORDS = st.text("abcdefghijklmnopqrstuvwxyzABKāṣṛṃé", min_size=1, max_size=50)


def test_the_main_job(xlit):
    assert xlit.to_native("mera bharat mahan", lang="hi") == "मेरा भारत महान"
    assert xlit.to_roman(["வணக்கம்", "नमस्ते", ""]) == ["vanakkam", "namaste", ""]
    assert xlit.to_roman("नमस्ते வணக்கம் ram 你好") == "namaste vanakkam ram 你好"
    assert xlit.to_roman("नमस्ते வணக்கம்", "ta") == "नमस्ते vanakkam"
    assert Transliterator.from_pretrained(fast=True).to_native("mera bharat mahan", "hi") == "मेरा भारत महान"


@pytest.mark.parametrize(
    ("code", "names"),
    [("hi", "hin Hindi HI hi-IN hin_Deva"), ("gom", "kok Konkani"), ("sd", "sid snd"), ("or", "Oriya odia")],
)
def test_languages_go_by_codes_and_names(xlit, code, names):
    assert {xlit.language(name).code for name in names.split()} == {code}


def test_dogri_goes_through_hindi(xlit):
    assert xlit.to_native("mera naam dogra", "Dogri") == xlit.to_native("mera naam dogra", "hi")


@pytest.mark.parametrize("name", ["xx", "pa-Arab", ""])
def test_an_unknown_language_lists_the_known(xlit, name):
    with pytest.raises(XlitError, match=r"hi \(Hindi\).*ur \(Urdu\)"):
        xlit.to_native("ram", name)


def test_all_but_words_stays_as_typed(xlit):
    template = "  {0}\t{0}, 1.2.3 mp3 😀 @ram_k\r\n\n{0}-{0}: https://example.org/a?b=1 मैं ram@example.org 3.14.\n"
    assert xlit.to_native(template.format("bharat"), "hi") == template.format("भारत")


def test_digits_and_punctuation_change_on_request(xlit):
    text = "Dr. kumar 3.14, 1.2.3 example.org/4... ghar. kya?"
    assert xlit.to_native(text, "hi", numerals=True, punctuation=True).endswith(
        ". कुमार ३.१४, 1.2.3 example.org/4... घर। क्या?"
    )
    assert xlit.to_native("1,000, 5; kya?", "ur", punctuation=True) == "1,000، 5؛ کیا؟"
    assert xlit.to_roman("१२। ௧ ۴؟ https://example.org/१") == "12. 1 4? https://example.org/१"


@given(ROMAN_WORDS, st.sampled_from(INDIC))
def test_native_output_is_well_formed(xlit, word, language):
    for text, _ in xlit.suggest(word, language.code, k=3):
        assert regex.fullmatch(
            rf"(?V1)(?![\p{{M}}\p{{Cf}}])[{language.script.letters}\u200c\u200d]+(?<!\p{{Cf}})", text
        )
        assert unicodedata.is_normalized("NFC", text)


@given(st.data(), st.sampled_from(INDIC))
def test_roman_output_is_plain_letters(xlit, data, language):
    letters = regex.findall(
        rf"(?V1)[\p{{sc={language.script.code}}}&&\p{{Lo}}]",
        "".join(map(chr, [*range(0x600, 0xE00), *range(0xABC0, 0xAC00)])),
    )
    assert regex.fullmatch("[a-z]+", xlit.to_roman(data.draw(st.text(letters, min_size=1, max_size=40)), language.code))


@given(st.text(st.characters()))
def test_any_text_goes_through_and_keeps_what_is_no_word(xlit, text):
    def untouched(text):
        return regex.findall(r"[\s\p{So}\p{Han}\p{Cyrl}&&\P{M}&&\P{Latn}]", text, regex.V1)

    assert untouched(xlit.to_native(text, "ta")) == untouched(text)
    assert untouched(xlit.to_roman(text, "ur")) == untouched(text)
    assert xlit.suggest(text, "hi", to="roman")[0].text == xlit.to_roman(text, "hi")


def test_a_stretched_word_is_read_as_the_plain_one(xlit):
    assert xlit.to_native("yaaaaaar", "hi") == "यार"


def test_a_long_word_is_converted_whole(xlit):
    assert xlit.to_native("pakistan" * 40, "hi").count("प") == 40
    assert xlit.to_roman("पाकिस्तान" * 40).count("p") == 40


@given(
    st.lists(st.text("aeihkmnrst", min_size=1, max_size=7), min_size=1, max_size=4).map(" ".join), st.integers(1, 12)
)
def test_suggestions_start_with_the_answer_whatever_k(xlit, text, k):
    suggestions = xlit.suggest(text, "hi", k=k)
    probabilities = [each.probability for each in suggestions]
    assert suggestions[0] == xlit.suggest(text, "hi", k=1)[0]
    assert suggestions[0].text == xlit.to_native(text, "hi")
    assert len({each.text for each in suggestions}) == len(suggestions) <= k
    assert probabilities == sorted(probabilities, reverse=True) and 0 < sum(probabilities) <= 1 + 1e-9


def test_a_line_does_not_depend_on_the_other_lines(xlit):
    lines = ["usne kaha ki ram ki kitab", "Kānapura nagara", "nagara", "ki"]
    assert Transliterator.from_pretrained(threads=2).suggest(lines * 9, "hi")[:4] == [
        xlit.suggest(line, "hi") for line in lines
    ]
    assert xlit.to_native("\n".join(lines), "hi").split("\n") == xlit.to_native(lines, "hi")


def test_repeats_are_decoded_once_and_the_cache_is_bounded(monkeypatch):
    searched, search = [], Decoder.search
    monkeypatch.setattr(
        Decoder, "search", lambda self, words, *rest: searched.extend(words) or search(self, words, *rest)
    )
    monkeypatch.setattr(converter, "CACHED_WORDS", 2)
    xlit = Transliterator.from_pretrained()
    for text in ("ram Ram ram", "ram ghar", "ram naam", "ram", "ghar"):
        xlit.to_native(text, "hi")
    assert searched == ["ram", "ghar", "naam", "ghar"]


@pytest.mark.parametrize(("threads", "seed"), [(1, 0), (2, 1), (2, 2)])
def test_working_a_batch_ahead_changes_no_answer_and_decodes_no_word_twice(xlit, monkeypatch, threads, seed):
    rng = random.Random(seed)
    words = ["".join(parts) for parts in product(("ka", "ma", "ri", "su", "ne"), repeat=3)]
    lines = [" ".join(rng.choices(words, k=rng.choice([0, 1, 5, 30]))) for _ in range(25)] + ["rāma kama", "kama"]
    expected = [xlit.to_native(line, "hi") for line in lines]
    searched, search = [], Decoder.search
    monkeypatch.setattr(
        Decoder, "search", lambda self, words, *rest: searched.extend(words) or search(self, words, *rest)
    )
    monkeypatch.setattr(lookup, "_MOST_CHARACTERS", 150)
    running = set(threading.enumerate())
    assert Transliterator.from_pretrained(threads=threads).to_native(lines, "hi") == expected
    assert sorted(word for word in searched if word in words) == sorted(set(" ".join(lines[:25]).split()))
    assert set(threading.enumerate()) <= running


@pytest.mark.parametrize("settings", [{"threads": 0}, {"beam_width": 1000}, {"beam_width": 2.5}, {"device": "abacus"}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(XlitError, match=next(iter(settings))):
        Transliterator.from_pretrained(**settings)


def test_bad_input_is_refused(xlit):
    with pytest.raises(TypeError, match="item 1 is NoneType"):
        xlit.to_roman(["नमस्ते", None])
    with pytest.raises(XlitError, match="k must be a whole number"):
        xlit.suggest("ram", "hi", k=None)
    with pytest.raises(XlitError, match="needs a language"):
        xlit.suggest("ram")
    with pytest.raises(XlitError, match="no model folder"):
        Transliterator.from_pretrained("mistyped")


def test_a_saved_model_does_only_what_its_config_says(xlit, tmp_path):
    xlit.save_pretrained(tmp_path)
    assert Transliterator.from_pretrained(tmp_path).suggest("pahar", "hi") == xlit.suggest("pahar", "hi")
    config = xlit.folder.config | {"transliteration": {"languages": ["hi"], "directions": ["native"]}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    one_way = Transliterator.from_pretrained(tmp_path)
    with pytest.raises(XlitError, match="only to native"):
        one_way.to_roman("भारत")
    with pytest.raises(XlitError, match="Unknown language"):
        one_way.to_native("ram", "ta")
    with pytest.raises(XlitError, match="no fast mode"):
        Transliterator.from_pretrained(tmp_path, fast=True)


def test_reported_cases(xlit, shared):
    with (shared / "cases/reported.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))

    def is_right(row):
        found = xlit.suggest(row["input"], row["lang"], int(row["within"]), to=row["to"])
        return unicodedata.normalize("NFC", row["expected"].lower()) in [each.text.lower() for each in found]

    assert rows and [row["input"] for row in rows if not is_right(row)] == []
