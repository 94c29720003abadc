import math
import os
import pickle
import sys

import pytest
import torch
from typer.testing import CliRunner

from indicxlit_hf import Transliterator, XlitError, model_dir
from indicxlit_hf.cli import app
from indicxlit_hf.generation import Sampling, TextGenerator
from indicxlit_hf.languages import find_language
from indicxlit_hf.ranking.choices import Choices
from indicxlit_hf.ranking.language_model import LanguageModelContext

HINDI = find_language("hi")


def generate(model, *arguments, typed=None):
    result = CliRunner().invoke(app, ["generate", "--model", str(model), *arguments], typed, catch_exceptions=False)
    assert not result.stderr
    return result.stdout.splitlines()


def in_doubt(*texts):
    scores = [math.log(share) for share in (0.6, 0.3, 0.1)[: len(texts)]]
    return Choices(list(texts), scores, scores, 2)


@pytest.fixture(scope="module")
def context(language_model):
    return LanguageModelContext.from_pretrained(language_model)


def test_it_translates_an_argument_or_each_line(translator):
    assert generate(translator, "Ram took tea.") == ["राम ने चाय लिया।"]
    assert generate(translator, typed="sita saw milk.\n\nRavi sold rice.\n") == [
        "सीता ने दूध देखा।",
        "",
        "रवि ने चावल बेचा।",
    ]


def test_a_roman_prompt_is_transliterated_and_continued(language_model, xlit):
    (output,) = generate(language_model, "--temperature", "0", "sita aur mohan ne kaam")
    assert output == xlit.to_native("sita aur mohan ne kaam", "hi") + " किया।"


def test_a_prompt_keeps_the_letters_that_the_model_lacks(context):
    outputs = context.generator.generate(["😀 ऋषि और राम ने कम ", ""], Sampling(temperature=0))
    assert outputs[0] == "😀 ऋषि और राम ने कम खाया।"
    assert outputs[1].endswith("।")


def test_each_control_of_sampling_takes_effect(context):
    def variety(**settings):
        torch.manual_seed(0)
        return len(set(context.generator.generate(["राम और"] * 24, Sampling(**settings, max_new_tokens=4))))

    assert variety(temperature=50, top_k=0, top_p=1) > variety(temperature=1) > 1
    assert variety(temperature=0) == variety(temperature=1e-40) == variety(top_k=1) == variety(top_p=0) == 1


def test_a_seed_repeats_the_sample(language_model):
    first, again, other = (generate(language_model, "--temperature", "9", "--seed", seed, "राम") for seed in "112")
    assert first == again != other


def test_the_commands_of_the_prompt(language_model):
    typed = ":temp 0\n:MAX 1\nराम और रवि ने कम\n:compare\n:quit\nराम\n"
    output, *compared = generate(language_model, typed=typed)
    assert output == "राम और रवि ने कम खाया"
    assert [line.split("\t")[0] for line in compared] == ["0.0", "0.5", "0.8", "1.2"]
    assert compared[0] == f"0.0\t{output}"


@pytest.mark.parametrize(
    ("typed", "message"),
    [(":temp hot", "takes a number"), (":temp nan", "temperature"), (":max 0", "from 1"), (":exit", "no command"),
     ("राम " * 3000, "the most is"), ("राम".encode("utf-16"), "UTF-8")],
    ids=lambda text: str(text[:9]),
)  # fmt: skip
def test_a_wrong_line_names_its_cause(language_model, typed, message):
    with pytest.raises(XlitError, match=message):
        generate(language_model, typed=typed)


def test_a_piped_file_may_come_from_windows(translator):
    assert generate(translator, typed="\ufeff:max 40\r\nRam took tea.\r\n".encode()) == ["राम ने चाय लिया।"]


def test_a_terminal_edits_whole_letters_recalls_lines_and_survives_a_mistake(language_model):
    pexpect = pytest.importorskip("pexpect")
    pytest.importorskip("readline")
    arguments = ["-m", "indicxlit_hf", "generate", "--model", str(language_model), "--temperature", "0"]
    environment = os.environ | {"LC_ALL": "C.UTF-8", "TERM": "xterm", "INPUTRC": os.devnull}
    terminal = pexpect.spawn(sys.executable, arguments, env=environment, encoding="utf-8", timeout=120)
    backspace, up, ctrl_d = "\x7f", "\x1b[A", "\x04"
    for typed, answer in [
        (f"राम और रवि ने कमल{backspace}\r", "ने कम खाया।"),
        (f"{up}\r", "ने कम खाया।"),
        (":temp hot\r", "takes a number"),
        (ctrl_d, pexpect.EOF),
    ]:
        terminal.expect("> ")
        terminal.send(typed)
        terminal.expect(answer)
    assert terminal.wait() == 0


def test_a_model_of_the_wrong_kind_is_refused(translator):
    with pytest.raises(XlitError, match="to-native"):
        TextGenerator.from_pretrained(model_dir())
    with pytest.raises(XlitError, match="no language model"):
        LanguageModelContext.from_pretrained(translator)


def test_the_next_word_overturns_a_choice_and_the_total_probability_stays(context):
    runs = [[Choices.only("ने"), in_doubt(*order), Choices.only(verb)]
            for verb in ("किया", "खाया") for order in (("काम", "कम"), ("कम", "काम"))]  # fmt: skip
    words = [run[1] for run in context.rescore(runs, HINDI)]
    assert [word.texts[0] for word in words] == ["काम", "काम", "कम", "कम"]
    assert [sum(map(math.exp, word.scores)) for word in words] == pytest.approx([0.9] * 4)


def test_a_spare_suggestion_never_becomes_the_answer(context):
    ((word, _),) = context.rescore([[in_doubt("कम", "राम", "काम"), Choices.only("किया")]], HINDI)
    assert word.texts[0] != "काम"


def test_padding_adds_nothing_to_a_log_probability(context):
    texts = ["राम", "राम और सीता ने काम किया।"]
    assert context.log_probabilities(texts) == pytest.approx([context.log_probabilities([a])[0] for a in texts], 1e-4)


def test_it_serves_a_transliterator_for_its_own_language(context, xlit):
    served = pickle.loads(pickle.dumps(Transliterator.from_pretrained(context_model=context)))
    assert served.to_native(["ram ne kam kiya", "ram ne kam khaya"], "hi") == ["राम ने काम किया", "राम ने कम खाया"]
    assert served.suggest("kam kiya", "hi") != xlit.suggest("kam kiya", "hi")
    assert served.suggest("kam kela", "mr") == xlit.suggest("kam kela", "mr")
