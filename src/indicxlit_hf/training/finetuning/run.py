"""One fine-tuning run, from a file of pairs to a model folder."""

import logging
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import AutoModelForSeq2SeqLM, set_seed
from transformers.trainer_utils import get_last_checkpoint

from ...errors import XlitError
from ...evaluation import Report, Scores, evaluate_pairs
from ...evaluation.report import markdown_table
from ...files.output import check_output
from ...files.pairs import Pair
from ...files.source import StrPath
from ...hub.credits import credit_key
from ...hub.record import add_results, write_provenance
from ...languages import Direction, tag
from ...models.compatibility import enable_checkpointing
from ...models.export import export_model
from ...models.extending import extend, unknown_letters
from ...models.folder import RANKING, ModelFolder
from ...models.loading import load_model, load_tokenizer
from ...ranking.teaching import teach_spellings
from ...transliterator import Transliterator
from .lessons import Lessons, read_lessons
from .trainer import PATIENCE, FineTuner, training_arguments

log = logging.getLogger(__name__)
Reports = dict[tuple[Direction, bool], Report[Scores]]
"""By direction, and by whether the candidates were ranked."""
_MOST_SCORED_WORDS = 2000


@dataclass(frozen=True)
class Outcome:
    """Scores on the validation words, which neither the model nor its ranking had been taught."""

    folder: Path
    before: Reports
    after: Reports

    def __str__(self) -> str:
        rows = []
        for (to, rank), report in self.after.items():
            for code, after in report.scores[""].items():
                before = self.before[to, rank].scores[""][code]
                labels = {"language": code, "to": to, "answers": "ranked" if rank else "model alone"}
                figures = {"top-1 before": before.top_1, "top-1 after": after.top_1}
                rows.append(
                    labels | {"words": f"{after.words:,}"} | {name: f"{each:.1f}" for name, each in figures.items()}
                )
        return markdown_table(rows)


def finetune(
    pairs: StrPath,
    output_dir: StrPath,
    *,
    lang: str | Sequence[str] | None = None,
    validation: StrPath | None = None,
    model: StrPath | None = None,
    relative: str | None = None,
    patience: int = PATIENCE,
    encoding: str = "utf-8",
    overwrite: bool = False,
    **training: Any,
) -> Outcome | None:
    """Train a model further on pairs, in each direction that it has, and write it to `output_dir`.

    Of several processes only the first gets the outcome.

    Args:
        pairs: A pairs file, a corpus folder or a Hub data set.
        lang: The languages to learn. Pairs that name none are in the only one given. It may be new to the model.
        validation: Pairs that choose the best checkpoint. By default a tenth of the words is held out.
        model: A folder or a Hub id; the bundled model by default.
        relative: The language whose tag a new one starts from.
        patience: How many evaluations may pass without a better one.
        training: Any of `Seq2SeqTrainingArguments`.
    """
    if patience < 1:
        raise XlitError(f"--patience must be 1 or more, not {patience}.")
    arguments = training_arguments(output_dir=str(output_dir), **training)
    base, target = ModelFolder.open(model), Path(arguments.output_dir)
    checkpoint = _checkpoint(arguments.resume_from_checkpoint, target)
    if base.path.is_relative_to(target.resolve()):
        raise XlitError(f"{target} holds the model to start from. Choose another --output_dir.")
    if arguments.should_save:
        resumes_in_place = checkpoint is not None and Path(checkpoint).resolve().parent == target.resolve()
        check_output(target, overwrite or resumes_in_place, folder=True)
    codes = [lang] if isinstance(lang, str) else list(lang or ())
    lessons = read_lessons(
        base, pairs, validation, lang=codes, relative=relative, encoding=encoding, seed=arguments.seed
    )
    if arguments.should_save:
        _describe(lessons)

    set_seed(arguments.seed)
    network, tokenizer = load_model(base, AutoModelForSeq2SeqLM), load_tokenizer(base)
    if arguments.gradient_checkpointing:
        enable_checkpointing(network)  # the Trainer would too, but refuses only after the old checkpoints are gone
    letters = unknown_letters(tokenizer, (pair.roman + pair.native for pair in lessons.train + lessons.validation))
    if new_tokens := [*(tag(language.code) for language in lessons.relatives), *letters]:
        log.info("New tokens: %s", " ".join(new_tokens))
        tokenizer = extend(network, tokenizer, letters, lessons.relatives)

    with arguments.main_process_first(local=False, desc="scoring"), tempfile.TemporaryDirectory() as scratch:
        if arguments.should_save:
            start = export_model(network, tokenizer, scratch, ranking_from=base.path) if new_tokens else base.path
            before = _score(start, lessons.validation, rank=True) | _score(start, lessons.validation, rank=False)
            for stale in () if checkpoint else target.glob("checkpoint-*/trainer_state.json"):
                shutil.rmtree(stale.parent)
    trainer = FineTuner(
        network, tokenizer, arguments, lessons.train, lessons.validation, new_tokens=new_tokens, patience=patience
    )
    trainer.train(resume_from_checkpoint=checkpoint)
    if not arguments.should_save:
        return None

    export_model(network, tokenizer, target, ranking_from=base.path)
    settings = {
        "pairs": len(lessons.train),
        "steps": (arguments.load_best_model_at_end and trainer.state.best_global_step) or trainer.state.global_step,
        "learning_rate": arguments.learning_rate,
        "batch_size": trainer.get_total_train_batch_size(arguments),
    }
    credit = [key for source in sorted(lessons.sources) if (key := credit_key(source))]
    write_provenance(target, "fine-tuned", data=[pairs], base=base, settings=settings, credit=credit)
    return Outcome(target, before, _teach_and_score(target, lessons))


def _teach_and_score(folder: Path, lessons: Lessons) -> Reports:
    """Pairs that were only held out are the user's spellings too: ranking learns them, once it has been scored."""
    teach_spellings(folder, lessons.train)
    ranked = _score(folder, lessons.validation, rank=True)
    if lessons.was_split:
        teach_spellings(folder, lessons.validation)
    alone = _score(folder, lessons.validation, rank=False)
    for report in (alone if lessons.was_split else ranked | alone).values():
        add_results(folder, report.with_settings(split="validation").to_dict())
    return ranked | alone


def _score(folder: Path, pairs: list[Pair], rank: bool) -> Reports:
    if rank and not (folder / RANKING).is_dir():
        return {}
    xlit = Transliterator.from_pretrained(folder, rank=rank)
    return {
        (to, rank): evaluate_pairs(xlit, pairs, to=to, limit=_MOST_SCORED_WORDS)
        for to in xlit.folder.abilities["directions"]
    }


def _checkpoint(named: str | bool | None, target: Path) -> str | None:
    if not named:
        return None
    if str(named).lower() in ("true", "last"):
        named = (target.is_dir() and get_last_checkpoint(target)) or str(target)
    if not (Path(str(named)) / "trainer_state.json").exists():
        raise XlitError(f"There is no checkpoint to resume from in {named}.")
    return str(named)


def _describe(lessons: Lessons) -> None:
    log.info(f"{len(lessons.train):,} pairs for training, {len(lessons.validation):,} for validation.")
    for reason, count in lessons.left_out.most_common():
        log.warning(f"Left out: {count:,} {reason}.")
    for language, codes in lessons.relatives.items():
        start = codes[0] if len(codes) == 1 else "the mean of all"
        log.warning(f"New language: {language.code}, in {language.script.name} script. Its tag starts from {start}.")
