import itertools

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

from indicxlit_hf import XlitError
from indicxlit_hf.models.compatibility import enable_checkpointing
from indicxlit_hf.models.recurrent import (
    RecurrentConfig,
    RecurrentForCausalLM,
    RecurrentForConditionalGeneration,
    RecurrentLMConfig,
    register_recurrent,
)

SHAPES = list(itertools.product(["rnn", "gru", "lstm"], ["none", "bahdanau", "luong"]))
SOURCES = torch.tensor([[5, 6, 7, 8, 2], [9, 4, 2, 1, 1]])
LABELS = torch.tensor([[7, 5, 2, -100], [4, 8, 9, 2]])
BATCH = {"input_ids": SOURCES, "attention_mask": (SOURCES != 1).long()}


def seq2seq(cell="gru", attention="luong", **changes):
    torch.manual_seed(0)
    sizes = {"embedding_size": 8, "hidden_size": 16, "encoder_layers": 2, "decoder_layers": 2, "dropout": 0.0}
    return RecurrentForConditionalGeneration(RecurrentConfig(12, cell, attention, **sizes | changes)).eval()


def language_model(**changes):
    torch.manual_seed(0)
    model = RecurrentForCausalLM(RecurrentLMConfig(12, 16, 2, **changes)).eval()
    with torch.no_grad():
        model.embed_tokens.weight *= 30  # so that the state sways the choice of token
    return model


@pytest.mark.parametrize(("cell", "attention"), SHAPES)
def test_padding_on_either_side_changes_nothing(cell, attention):
    model = seq2seq(cell, attention)
    alone = model(SOURCES[1:, :3], labels=LABELS[1:]).logits
    for padded in (SOURCES, torch.stack([SOURCES[0], SOURCES[1].roll(2)])):
        torch.testing.assert_close(model(padded, padded != 1, labels=LABELS).logits[1:], alone)


@pytest.mark.parametrize(("cell", "attention"), SHAPES)
def test_beam_search_with_the_cache_scores_as_one_pass_does(cell, attention):
    model = seq2seq(cell, attention)
    options = {"num_beams": 3, "num_return_sequences": 3, "max_length": 6, "length_penalty": 0.0, "min_length": 6}
    found = model.generate(**BATCH, **options, return_dict_in_generate=True, output_scores=True)
    batch = {name: rows.repeat_interleave(3, 0) for name, rows in BATCH.items()}
    steps = model(**batch, decoder_input_ids=found.sequences[:, :-1]).logits.log_softmax(2)
    torch.testing.assert_close(found.sequences_scores, steps.gather(2, found.sequences[:, 1:, None]).sum((1, 2)))


@pytest.mark.parametrize(("cell", "attention"), SHAPES)
def test_it_learns_and_every_weight_takes_part(cell, attention):
    model = seq2seq(cell, attention).train()
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(50):
        optimizer.zero_grad()
        model(**BATCH, labels=LABELS).loss.backward()
        optimizer.step()
    assert all(weight.grad is not None for weight in model.parameters())
    assert model.eval().generate(**BATCH, max_length=8).tolist() == [[2, 7, 5, 2, 1], [2, 4, 8, 9, 2]]


@pytest.mark.parametrize("attention", ["bahdanau", "luong"])
def test_attention_is_spread_over_the_real_tokens(attention):
    (weights,) = seq2seq("gru", attention)(**BATCH, labels=LABELS, output_attentions=True).cross_attentions
    assert weights.shape == (2, 1, 4, 5)
    torch.testing.assert_close(weights.sum(3), torch.ones(2, 1, 4))
    assert not weights[1, ..., 3:].any()


def test_without_teacher_forcing_the_decoder_feeds_on_its_own_guesses():
    model = seq2seq(teacher_forcing=0.0)
    free = model.train()(**BATCH, labels=LABELS).logits
    torch.testing.assert_close(model.eval()(**BATCH, labels=free.argmax(2)).logits, free)
    assert not torch.allclose(model(**BATCH, labels=LABELS).logits, free)


@pytest.mark.parametrize(
    "wrong",
    [
        {"cell": "GRUs"},
        {"attention": 3},
        {"hidden_size": 7},
        {"teacher_forcing": 2},
        {"layers": 2},
        {"decoder_layers": 0},
    ],
)
def test_a_wrong_shape_is_named(wrong):
    with pytest.raises(XlitError, match=next(iter(wrong))):
        RecurrentConfig.checked(wrong)


@pytest.mark.parametrize(("make", "auto"), [(seq2seq, AutoModelForSeq2SeqLM), (language_model, AutoModelForCausalLM)])
def test_the_auto_classes_load_what_was_saved(make, auto, tmp_path):
    register_recurrent()
    model = make()
    model.save_pretrained(tmp_path)
    assert (tmp_path / "model.safetensors").is_file()
    loaded = auto.from_pretrained(tmp_path)
    torch.testing.assert_close(loaded(**BATCH, labels=SOURCES).logits, model(**BATCH, labels=SOURCES).logits)


def test_the_default_language_model_has_49_8_million_parameters():
    with torch.device("meta"):
        assert round(RecurrentForCausalLM(RecurrentLMConfig()).num_parameters() / 1e6, 1) == 49.8


@pytest.mark.parametrize("num_beams", [1, 3])
def test_the_language_model_generates_alike_alone_padded_and_without_its_cache(num_beams):
    model, prompts = language_model(), torch.tensor([[0, 6, 7, 8], [1, 1, 0, 9]])
    options = {"max_new_tokens": 6, "min_new_tokens": 6, "num_beams": num_beams}
    padded = model.generate(prompts, attention_mask=(prompts != 1).long(), **options)
    assert padded[1, 2:].tolist() == model.generate(prompts[1:, 2:], use_cache=False, **options)[0].tolist()


def test_checkpointing_recomputes_the_layers_and_gives_the_same_gradients():
    gradients, calls = [], []
    for checkpointing in (False, True):
        model = language_model().train()
        model.layers[0].register_forward_pre_hook(lambda *_, on=checkpointing: calls.append(on))
        if checkpointing:
            enable_checkpointing(model)
        model(SOURCES, labels=SOURCES).loss.backward()
        gradients.append([weight.grad for weight in model.parameters()])
    assert calls == [False, True, True]
    torch.testing.assert_close(*gradients)
