"""The one training loop: any task, on one CPU, one GPU, many GPUs or many machines."""

import math
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, DistributedType, InitProcessGroupKwargs

from ..errors import XlitError
from ..hub.record import write_provenance
from ..models.compatibility import enable_checkpointing
from ..models.export import export_model
from ..models.folder import ModelFolder
from ..models.loading import load_model, load_tokenizer
from ..progress import Progress
from .checkpoints import Checkpoints, load_optimizers
from .journal import Journal, log, trackers
from .optimizers import learning_rate
from .recipe import task_class
from .settings import Settings
from .stepping import Stepper
from .task import Task, token_figures

_SHARDED = (DistributedType.DEEPSPEED, DistributedType.FSDP, DistributedType.MEGATRON_LM)


def train(settings: Settings) -> Path:
    """Make a run, or resume the one in `settings.output_dir`. Returns that folder, which holds the best model."""
    began, checkpoints = time.monotonic(), Checkpoints(settings)
    state = checkpoints.state()
    accelerator = Accelerator(
        cpu=not torch.accelerator.is_available(),  # or else each of several CPU processes would think itself alone
        log_with=trackers(settings.report_to) or None,
        project_dir=checkpoints.run / "logs",
        kwargs_handlers=[InitProcessGroupKwargs(timeout=timedelta(hours=1))],  # one may still be preparing data
    )
    if accelerator.distributed_type in _SHARDED:
        raise XlitError(f"The loop keeps a whole model in each process. Launch without {accelerator.distributed_type}.")
    if state.finished:
        log.info("The run in %s ended at step %s.", checkpoints.run, f"{state.step:,}")
        return checkpoints.run
    if accelerator.device.type == "cuda":
        torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape
    accelerator.wait_for_everyone()  # all have read the state before any writes it
    task = task_class(settings.task)(settings, accelerator)
    if state.step and state.data and state.data != task.fingerprint():
        raise XlitError(f"The data has changed since the run in {checkpoints.run} began. Choose another --output_dir.")
    if accelerator.is_main_process and state.step == 0:
        torch.manual_seed(settings.seed)
        model, tokenizer = task.create()
        state.data, state.task = task.fingerprint(), task.state_dict()
        checkpoints.save(state, model, tokenizer, [])
    accelerator.wait_for_everyone()
    try:
        _Run(task, checkpoints, began).to_the_end()
    finally:
        for tracker in accelerator.trackers:  # `end_training` would also part the processes, which another run needs
            tracker.finish()
    accelerator.wait_for_everyone()
    return checkpoints.run


class _Run:
    """Always starts from a checkpoint, so that a new run and a resumed one take the same path."""

    def __init__(self, task: Task, checkpoints: Checkpoints, began: float) -> None:
        self.task, self.settings, self.accelerator = task, task.settings, task.accelerator
        self.checkpoints, self.state = checkpoints, checkpoints.state()
        self.began = began - self.state.seconds
        if not (last := checkpoints.last()):
            raise XlitError(f"Every machine must see the same {checkpoints.run}. Put it on a shared file system.")
        folder = ModelFolder.open(last)
        model = load_model(folder, task.auto_class, str(self.accelerator.device)).train()
        for tensor in (*model.parameters(), *model.buffers()) if model.device.type == "cpu" else ():
            tensor.data = tensor.data.clone()  # lets go of the checkpoint's file
        if self.settings.gradient_checkpointing:
            enable_checkpointing(model)
        task.start(model, load_tokenizer(folder))
        task.load_state_dict(self.state.task)
        self.stepper = Stepper(task)
        load_optimizers(last, self.stepper.optimizers)
        self.journal = Journal(self.accelerator, checkpoints.run, self.state.settings, self.state.history)

    def to_the_end(self) -> None:
        settings, state, accelerator = self.settings, self.state, self.accelerator
        log.info(
            "Training %s parameters from step %s. Processes: %s, on %s in %s, CPU threads in each: %s.",
            f"{self.task.model.num_parameters():,}", f"{state.step:,}", accelerator.num_processes,
            accelerator.device.type, str(self.task.precision).removeprefix("torch."), torch.get_num_threads(),
        )  # fmt: skip
        if state.step == 0 and settings.model:
            self._evaluate()  # so that what the run writes is never worse than what it was given
        self._seed()
        totals, first_step = torch.zeros(4, device=accelerator.device), state.step + 1
        mark = steady = state.step, time.monotonic()
        with Progress("Training", enabled=accelerator.is_main_process) as bar:
            while not state.finished:
                rate = learning_rate(settings, state.step + 1, state.last_step)
                totals += self.stepper.step(self.task.batches(state.step), rate)
                state.step += 1
                if state.step == first_step or self._due(settings.logging_steps):
                    self._log(totals, rate, mark)
                    totals.zero_()
                    mark = state.step, time.monotonic()
                    if state.step == first_step:  # that one may have compiled
                        steady = mark
                if settings.max_minutes and (taken := state.step - steady[0]) and self._is_time_to_plan(taken):
                    self._plan((time.monotonic() - steady[1]) / taken)
                if self._due(settings.eval_steps) or self._due(settings.save_steps):
                    paused = time.monotonic()
                    if self._due(settings.eval_steps):
                        self._evaluate()
                    self._save()
                    mark = mark[0], mark[1] + time.monotonic() - paused
                bar.update(state.step, state.last_step)
        log.info("The best model, of step %s, is in %s.", f"{state.best_step:,}", self.checkpoints.run)

    def _due(self, every: int) -> bool:
        return self.state.step % every == 0 or self.state.finished

    def _is_time_to_plan(self, taken: int) -> bool:
        """After 1, 2, 4… steps, and then with each line of the log."""
        return not self.state.finished and (taken.bit_count() == 1 or self._due(self.settings.logging_steps))

    def _plan(self, seconds_a_step: float) -> None:
        """Move the last step to where the time runs out. The processes agree on the mean of their estimates."""
        left = (60 * self.settings.max_minutes - (time.monotonic() - self.began)) / seconds_a_step
        steps = self.accelerator.reduce(torch.tensor(left, device=self.accelerator.device), "mean").item()
        self.state.last_step = min(self.settings.max_steps, self.state.step + max(1, round(steps)))

    def _seed(self) -> None:
        """Seeding anew at each checkpoint spares it every process's random state."""
        entropy = np.random.SeedSequence([self.settings.seed, self.state.step, self.accelerator.process_index])
        torch.manual_seed(int(entropy.generate_state(1)[0]))

    def _log(self, totals: torch.Tensor, rate: float, since: tuple[int, float]) -> None:
        figures = token_figures(totals)
        if not math.isfinite(figures["loss"]):
            raise XlitError(f"The loss is {figures['loss']} by step {self.state.step}. Try a lower --learning_rate.")
        examples = (self.state.step - since[0]) * self.settings.batch_size
        figures |= {"learning_rate": rate, "examples_a_second": examples / max(1e-9, time.monotonic() - since[1])}
        self.journal.add(self.state.step, "train", figures)

    def _evaluate(self) -> None:
        task, state = self.task, self.state
        task.model.eval()
        with torch.no_grad():
            figures = task.evaluate()
        task.model.train()
        self.journal.add(state.step, "dev", figures)
        score = figures[task.metric]
        if state.best is None or (score >= state.best if task.higher_is_better else score <= state.best):
            state.best, state.best_step = score, state.step
            if self.accelerator.is_main_process:
                self._export(figures)
        if self.accelerator.is_main_process:
            self.journal.write(task.metric)

    def _export(self, figures: dict[str, float]) -> None:
        task, settings, folder = self.task, self.settings, self.checkpoints.run
        export_model(task.model, task.tokenizer, folder, ranking_from=task.base.path if task.base else None)
        shown = ("recipe", "batch_size", "optimizer", "learning_rate")
        facts = {name: getattr(settings, name) for name in shown} | {"steps": self.state.step}
        write_provenance(
            folder,
            "trained",
            data=task.sources(),
            base=task.base,
            settings=facts,
            credit=task.credit(),
            results=task.results(figures),
        )

    def _save(self) -> None:
        state = self.state
        if self.accelerator.is_main_process:
            state.seconds, state.task = time.monotonic() - self.began, self.task.state_dict()
            self.checkpoints.save(state, self.task.model, self.task.tokenizer, self.stepper.optimizers)
        self._seed()
