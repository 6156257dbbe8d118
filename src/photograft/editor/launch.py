from pathlib import Path


def launch(graph: str | None, photos: list[Path]) -> int:
    raise NotImplementedError
