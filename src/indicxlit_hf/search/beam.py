"""The beam search, and the scoring of given outputs. Both work on columns of the logits; column 0 ends a word."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..hashing import COMMON_START, PRIME, start_level
from ..jit import Array, kernel, subroutine
from .network import Steps
from .vocabulary import Alphabet

END = 0
CONTENDER, SPARE, TAKEN = range(3)
"""The tiers of hypotheses. The last marks an option that has been picked."""
_SPARE_GAP = 12.0
_FIRST_GAP, _GAP_GROWTH = 4.2, 10.0
"""A cap on all gaps, which grows over a word's length: at first, nearly every start is a common word's."""
_STEERING = 0.7
"""How much of its gap counts in a hypothesis's favour, when more are within their gaps than the beam holds."""
_EVERY_START = np.frombuffer(b"\xff", np.uint8)

_HYPOTHESIS = np.dtype([
    ("score", float),
    ("key", np.uint64),  # of its text
    ("level", np.int32),  # `start_level` of that key
    ("word", np.int32),
    ("parent", np.int32),  # its place in the tree
    ("row", np.int32),  # in the next logits; -1 once it has ended
    ("column", np.int32),
    ("tier", np.int32),
])  # fmt: skip
_WORD = np.dtype([("length", int), ("last_step", int), ("best_ended", float), ("endings", int, 2)])


@dataclass(frozen=True)
class Beam:
    width: int
    gaps: tuple[float, float, float]
    """A hypothesis is dropped when it falls this many nats behind its word's best: if no known word starts like it,
    if one does, and if a common one does. Only those can win from far behind."""
    wanted: int = 0
    """With more than one, spare hypotheses fill the beam up to this number. They never displace the others, so
    asking for more suggestions cannot change the first."""
    known_starts: Array | None = None
    """A word model's filter. Without one, every start counts as common."""


class Found(NamedTuple):
    """Finished hypotheses, by word; within a word the spare ones come last, and otherwise the best come first."""

    words: Array
    columns: Array
    """A row of logit columns each, padded with `END`."""
    scores: Array
    spare: Array


def search(
    steps: Steps, lengths: Array, positions: int, alphabet: Alphabet, beam: Beam, length_penalty: float
) -> Found:
    """Find the likeliest outputs for a batch of words of those `lengths`, within the model's `positions`."""
    count, width = len(lengths), len(alphabet.token_ids)
    guided = beam.known_starts is not None and alphabet.letters is not None
    guide = (beam.known_starts, alphabet.letters) if guided else (_EVERY_START, np.zeros(width, np.uint64))
    slots = np.array([beam.width, beam.wanted + 1 if beam.wanted > 1 else 0])
    gaps = np.array([beam.gaps, [_SPARE_GAP] * 3])
    words = np.zeros(count, _WORD)
    words["length"], words["best_ended"] = lengths, -np.inf
    words["last_step"] = np.minimum(3 * lengths + 10, positions - 2)

    # Every hypothesis that is kept stays in the tree, step after step, and `newest` are those of the last step.
    room, options = count * 2 * slots.sum(), np.empty(slots.max() * width, _HYPOTHESIS)
    tree, newest, rows, step = np.zeros(4 * room, _HYPOTHESIS), np.array([0, count]), count, 0
    parents, tokens = np.arange(room), np.full(room, alphabet.start_id)
    roots = tree[:count]
    roots["word"] = roots["row"] = parents[:count]
    roots["level"], roots["parent"] = COMMON_START, -1
    while rows:
        if newest[1] + room > len(tree):
            tree = np.resize(tree, 2 * len(tree))
        logits = steps.advance(parents[:rows], tokens[:rows])
        rows = _grow(tree, newest, words, step, logits, alphabet.follows, alphabet.token_ids, *guide, slots, gaps,
                     length_penalty == 0, options, parents, tokens)  # fmt: skip
        step += 1

    ended = tree[: newest[1]]
    ended = ended[ended["row"] < 0]
    columns = np.zeros((len(ended), step), np.int32)
    _trace(tree, ended, columns)
    order_by = ended["score"] / (np.count_nonzero(columns, axis=1) + 1) ** length_penalty
    order = np.lexsort((-order_by, ended["tier"], ended["word"]))
    return Found(ended["word"][order], columns[order], ended["score"][order], ended["tier"][order] == SPARE)


@kernel
def _grow(
    tree: Array, newest: Array, words: Array, step: int, logits: Array, follows: Array, token_ids: Array,
    known_starts: Array, letters: Array, slots: Array, gaps: Array, summed: bool, options: Array,
    parents: Array, tokens: Array,
) -> int:  # fmt: skip
    """Add each word's best continuations to the tree. Write the rows of the next step, and return their number."""
    at, end = newest
    total = end
    while at < end:
        number, count, best = tree[at].word, 0, -np.inf
        word = words[number]
        widest, must_end = _FIRST_GAP + _GAP_GROWTH * step / word.length, step == word.last_step
        while at < end and tree[at].word == number:
            parent, at = tree[at], at + 1
            if parent.row < 0:
                continue
            normaliser, allowed_peak = _summary(logits, parent.row, follows, parent.column)
            shift = parent.score - normaliser
            if parent.tier == CONTENDER and not must_end:
                best = max(best, allowed_peak + shift)
            reach = _SPARE_GAP if slots[SPARE] else min(gaps[CONTENDER, parent.level], widest)
            floor = best - shift - reach - 1e-6  # what lies below is sure to be dropped, and need not be looked up
            for column in range(1 if must_end else len(token_ids)):
                if must_end or (logits[parent.row, column] >= floor and follows[parent.column, column]):
                    options[count] = parent
                    option, count = options[count], count + 1
                    option.parent, option.column, option.score = at - 1, column, logits[parent.row, column] + shift
                    if letters[column]:
                        option.key = parent.key * PRIME + letters[column]
                        option.level = start_level(known_starts, option.key, np.int64(parent.level))
        total = _keep_best(options, count, word, widest, slots, gaps, summed, tree, total)

    rows = 0
    for at in range(end, total):
        child = tree[at]
        if child.column == END:
            child.row = -1
        else:
            parents[rows], tokens[rows] = child.row, token_ids[child.column]
            child.row, rows = rows, rows + 1
    newest[0], newest[1] = end, total
    return rows


@subroutine
def _summary(logits: Array, row: int, follows: Array, last: int) -> tuple[float, float]:
    """The log of a row's softmax denominator, and its highest logit that may follow the `last` column."""
    peak = allowed_peak = np.float32(-np.inf)
    for column in range(follows.shape[1]):
        if logits[row, column] > allowed_peak:
            peak = max(peak, logits[row, column])
            if follows[last, column]:
                allowed_peak = logits[row, column]
    mass = 0.0
    for column in range(follows.shape[1]):
        if logits[row, column] > peak - 12:
            mass += np.exp(logits[row, column] - peak)
    return peak + np.log(mass), float(allowed_peak)


@subroutine
def _keep_best(
    options: Array, count: int, word: np.record, widest: float, slots: Array, gaps: Array, summed: bool,
    tree: Array, total: int,
) -> int:  # fmt: skip
    """Put the best of a word's options in the tree from `total` on, and return where they end."""
    # Summed scores only fall, so an ended hypothesis is a fair yardstick; means are not comparable like that.
    leader, going = word.best_ended if summed else -np.inf, 0
    for tier in (CONTENDER, SPARE):
        rank = going
        for at in range(count):
            if options[at].tier <= tier:
                leader = max(leader, options[at].score)
        # Means have no yardstick to stop by, and spare hypotheses are only wanted until the list is full.
        while going < slots[tier] and ((summed and tier == CONTENDER) or word.endings[tier] < slots[tier]):
            pick, highest = -1, -np.inf
            for at in range(count):
                score, gap = options[at].score, gaps[tier, options[at].level]
                if tier == CONTENDER:
                    gap = min(gap, widest)
                priority = np.inf if score == leader else score + _STEERING * gap
                if priority > highest and score + gap >= leader and options[at].tier <= tier:
                    pick, highest = at, priority
            if pick < 0:
                break
            options[pick].tier, rank = TAKEN, rank + 1
            if options[pick].column != END:
                going += 1
            elif rank > slots[tier]:
                continue
            else:
                word.endings[SPARE] += 1
                if tier == CONTENDER:
                    word.endings[CONTENDER] += 1
                    word.best_ended = max(word.best_ended, options[pick].score)
            tree[total] = options[pick]
            tree[total].tier, total = tier, total + 1
    return total


@kernel
def _trace(tree: Array, ended: Array, columns: Array) -> None:
    """Write the columns that lead to each ended hypothesis."""
    for row in range(len(ended)):
        length, at = 0, ended[row].parent
        while tree[at].parent >= 0:
            length, at = length + 1, tree[at].parent
        at = ended[row].parent
        for step in range(length - 1, -1, -1):
            columns[row, step], at = tree[at].column, tree[at].parent


def force(steps: Steps, targets: Array, lengths: Array, alphabet: Alphabet) -> Array:
    """The log-probability of each token of `targets`: rows of columns, whose `lengths` count the closing `END`."""
    scores = np.zeros(targets.shape)
    words = parents = np.arange(len(targets))
    tokens = np.full(len(targets), alphabet.start_id)
    for step in range(lengths.max()):
        logits = steps.advance(parents, tokens)[:, : len(alphabet.token_ids)]
        logits = logits - logits.max(axis=1, keepdims=True)
        scores[words, step] = logits[np.arange(len(words)), targets[words, step]] - np.log(np.exp(logits).sum(axis=1))
        parents = np.flatnonzero(lengths[words] > step + 1)
        words = words[parents]
        tokens = alphabet.token_ids[targets[words, step]]
    return scores
