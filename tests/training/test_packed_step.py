"""The packed step computes what the stock model computes, by the CPU's route and by the GPU's."""

from contextlib import contextmanager
from unittest.mock import create_autospec

import numpy as np
import pyarrow as pa
import pytest
import torch
from accelerate import Accelerator
from hypothesis import given
from hypothesis import strategies as st
from toy_training import SHAPE, toy_settings
from transformers import AutoTokenizer

from indicxlit_hf import model_dir
from indicxlit_hf.models.tokenizer import IGNORED
from indicxlit_hf.training import packed_network
from indicxlit_hf.training.embeddings import SharedLetters
from indicxlit_hf.training.encoding import Encoded, WordEncoder
from indicxlit_hf.training.losses import token_totals
from indicxlit_hf.training.optimizers import Muon
from indicxlit_hf.training.packed_network import PackedNetwork
from indicxlit_hf.training.packing import ROW, pack
from indicxlit_hf.training.stepping import Stepper
from indicxlit_hf.training.tasks.words import WordTask


def started(folder, **changes):
    task = WordTask(toy_settings(folder, **{"dropout": 0.0, "early_exit_layer": 1} | changes), Accelerator())
    torch.manual_seed(0)
    model, tokenizer = task.create()
    task.start(model.train(), tokenizer)
    return task


def totals_and_gradients(task):
    task.model.zero_grad()
    totals = sum(task.totals(batch) for batch in task.batches(0))
    totals[0].backward()
    return totals.detach(), {name: each.grad for name, each in task.model.named_parameters() if each.grad is not None}


@given(st.lists(st.tuples(st.integers(1, ROW), st.integers(1, ROW)), min_size=1, max_size=40))
def test_packing_keeps_every_example_whole_and_apart(lengths):
    sides = [Encoded(np.repeat(np.arange(len(side)) + 5, side), np.array(side)) for side in zip(*lengths, strict=True)]
    planes = pack(*sides, start_id=2, pad_id=1)
    for example, (source_length, target_length) in enumerate(lengths, 5):
        source, target = planes[0] == example, planes[6] == example
        assert list(planes[1][source]) == list(range(source_length))
        assert list(planes[4][target]) == list(range(target_length))
        assert list(planes[3][target]) == [2] + [example] * (target_length - 1)
        row, number = source.any(1).argmax(), planes[2][source][0]
        assert ((planes[2, row] == number).sum(), (planes[5, row] == number).sum()) == (source_length, target_length)


def test_the_encoder_agrees_with_the_tokenizer():
    tokenizer = AutoTokenizer.from_pretrained(model_dir())
    encoder = WordEncoder(tokenizer, {"hi": "__hi__", "si": "__si__"})
    words, langs = ["x", "bharat", "ශ්\u200dරී", "𑀓"], ["hi", "hi", "si", "si"]
    assert encoder.by_character
    for encoder.by_character in (True, False):
        assert encoder.encode(pa.array(words)[1:]).rows() == tokenizer(words[1:]).input_ids
        tagged = [f"__{lang}__{word}" for lang, word in zip(langs, words, strict=True)]
        assert encoder.encode(pa.array(words), pa.array(langs)).rows() == tokenizer(tagged).input_ids


@pytest.mark.parametrize("route", ["cpu", "gpu"])
@pytest.mark.parametrize("tied", [True, False])
def test_packed_rows_give_the_stock_models_loss_and_gradients(tmp_path, monkeypatch, route, tied):
    task = started(tmp_path, label_smoothing=0.1, config=SHAPE | {"tie_word_embeddings": tied})
    monkeypatch.setattr(packed_network, "_on_cpu", lambda _: route == "cpu")
    packed = totals_and_gradients(task)
    task._network = None
    torch.testing.assert_close(packed, totals_and_gradients(task), rtol=1e-3, atol=2e-4)


def test_the_gpu_route_compiles_five_whole_graphs_that_never_read_a_value(tmp_path):
    """The meta device has shapes but no values, so it fails wherever a GPU would have to be waited for."""
    task, graphs = started(tmp_path, dropout=0.1, config=SHAPE | {"encoder_layers": 2, "decoder_layers": 3}), []
    task.fixed_shapes, task._rows = True, task.usual_rows()
    batches = [batch["planes"].to("meta") for step in range(2) for batch in task.batches(step)]
    network = PackedNetwork(
        task.model.to("meta"), 1, 0.1, torch.float32, lambda graph, _: graphs.append(graph) or graph
    )
    for planes in batches:
        network.totals(planes)[0].backward()
    Muon(
        [each for each in task.model.parameters() if each.ndim == 2 and each.grad is not None], 0.1, torch.bfloat16
    ).step()
    assert len(graphs) == 5


def test_replaying_a_recorded_pass_gives_the_same_weights(tmp_path, monkeypatch):
    """Against stand-ins with CUDA's signatures. Two rows are too few for a step, so each takes several passes."""
    weights = []
    for replays in (False, True):
        task = started(tmp_path, optimizer="muon", shared_letters=True, max_grad_norm=1.0)
        task.fixed_shapes, task._rows = True, 2
        stepper = Stepper(task)
        stepper._replays = replays
        for name in ("Stream", "current_stream", "stream", "graph", "CUDAGraph"):
            stand_in = create_autospec(getattr(torch.cuda, name))
            monkeypatch.setattr(torch.cuda, name, stand_in)
        torch.cuda.CUDAGraph.return_value.replay.side_effect = lambda s=stepper: s._accumulate(s._inputs)
        torch.cuda.graph.side_effect = contextmanager(lambda *_, **__: (yield))
        monkeypatch.setattr(torch.Tensor, "pin_memory", torch.Tensor.clone)
        for step in range(2):
            stepper.step(task.batches(step), 1e-2)
        assert torch.cuda.graph.call_count == replays
        monkeypatch.undo()
        weights.append(task.model.state_dict())
    torch.testing.assert_close(*weights, rtol=0, atol=0)


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    torch.manual_seed(0)
    dropped = packed_network._dropout(torch.ones(50_000, 4), share, True)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([share] * 4, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


def test_the_loss_is_torchs_and_smoothing_passes_over_masked_tokens():
    torch.manual_seed(0)
    logits, labels = torch.randn(1, 3, 5), torch.tensor([[1, 4, IGNORED]])
    expected = torch.nn.functional.cross_entropy(logits[0], labels[0], label_smoothing=0.1, reduction="sum")
    masked = torch.cat([logits, torch.full((1, 3, 2), -1e4)], -1)
    for each in (logits, masked):
        assert token_totals(each, labels, smoothing=0.1)[[0, 3]].tolist() == pytest.approx([expected.item(), 2])


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="this torch has no Muon to compare with")
def test_stacked_muon_follows_torchs():
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.randn(shape) / 10) for shape in [(8, 32), (8, 32), (32, 8)]]
    theirs = [torch.nn.Parameter(each.detach().clone()) for each in ours]
    optimizers = Muon(ours, 0.1, torch.float32), torch.optim.Muon(theirs, 0.1, 0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = 0.1
            optimizer.step()
    torch.testing.assert_close(ours, theirs, rtol=0, atol=5e-3)


def test_a_letter_learns_from_its_relative_in_another_script(tmp_path):
    task = started(tmp_path)
    shared, table = SharedLetters(task.model, task.tokenizer), task.model.get_input_embeddings().weight
    before, table.grad, shared.part.grad = (
        table.detach().clone(),
        torch.zeros_like(table),
        torch.zeros_like(shared.part),
    )
    table.grad[task.tokenizer.convert_tokens_to_ids("क")] = 1
    shared.collect_gradient()
    torch.optim.SGD([shared.part], lr=1).step()
    shared.fold()
    assert task.tokenizer.convert_ids_to_tokens((table != before).any(1).nonzero()[:, 0].tolist()) == ["क", "ಕ"]
