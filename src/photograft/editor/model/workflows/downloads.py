"""Pretrained models that a tool needs, whose size is told before they are fetched."""

from collections.abc import Collection

from photograft.editor.model.jobs.controller import Controller, ProgressCallback
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.state.session import Change
from photograft.engine.registry import installed
from photograft.io.weights import Model


def missing(names: Collection[str]) -> list[Model]:
    return [m for m in installed().instances(Model) if m.name in names and not m.is_installed]


def size_of(models: Collection[Model]) -> str:
    return f"{sum(model.megabytes for model in models):,} MB"


def fetch(controller: Controller, models: Collection[Model]) -> None:
    def work(job: Job, advance: ProgressCallback) -> None:
        for model in models:
            job.pause()
            model.fetch()

    def done(_: None) -> None:
        controller.session.show_message("The download is done.")
        controller.session.notify(Change.SKETCH)

    controller.start_operation(f"Downloading {size_of(models)}", work, done)
