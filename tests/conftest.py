import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

from photograft.cli.main import main

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """One cache for the whole run, so that tests share deep features, and never the user's own."""
    os.environ["PHOTOGRAFT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@dataclass
class Call:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Calls the command line in this process."""

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Call(stopped.value.code or 0, *capsys.readouterr())

    return call
