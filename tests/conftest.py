import gc
import os
import signal
from dataclasses import dataclass

import pytest
from hypothesis import settings

from photograft.cli.main import main
from tests.networks import remembering

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # Off the screen, Qt does not look for the fonts of Windows by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))
# Tests start photograft over a hundred times, and each start would compile it anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Parallel tests fill the cores, so the idle threads of BLAS and OpenMP must sleep, and not spin.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# A run in the background starts with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # All modules are loaded by now, and each full collection would search them.


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """One cache for the whole run, so that tests share deep features, and never the user's own."""
    os.environ["PHOTOGRAFT_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["PHOTOGRAFT_SETTINGS"] = str(tmp_path_factory.mktemp("settings"))


@pytest.fixture(autouse=True, scope="session")
def networks_run_once(tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    of_all_workers = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("onnxruntime.InferenceSession", remembering(of_all_workers / "networks"))
        yield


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


@pytest.fixture(scope="module")
def cluster(private_cache):
    """A real Dask scheduler and two worker processes, on loopback."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(
        n_workers=2, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
    ) as running:
        yield running


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    """Makes an empty folder the working one."""
    monkeypatch.chdir(tmp_path)
