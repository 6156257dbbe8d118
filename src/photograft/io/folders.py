"""Where photograft keeps its cache, its models and the user's settings."""

import os
from pathlib import Path

import cv2
import platformdirs

from photograft.engine.cache import GIGABYTE, Cache, DiskCache
from photograft.engine.evaluator import Evaluator
from photograft.errors import PhotograftError
from photograft.paths import expand_home

BATCH_MEMORY = 128 * 2**20
"""In a batch photos pass through once, so memory only has to hold models and one's analysis."""


def cache_folder() -> Path:
    """Results of nodes. PHOTOGRAFT_CACHE moves it."""
    return _folder("PHOTOGRAFT_CACHE", "results")


def shared_disk_cache() -> DiskCache:
    """The one that editor, command line and workers share. PHOTOGRAFT_CACHE_GB is its budget."""
    budget = os.environ.get("PHOTOGRAFT_CACHE_GB", "5")
    if not budget.replace(".", "", 1).isdecimal():
        raise PhotograftError(f"PHOTOGRAFT_CACHE_GB must be a number of gigabytes, not '{budget}'.")
    return DiskCache(cache_folder(), int(float(budget) * GIGABYTE))


def default_evaluator(memory_budget: int = GIGABYTE) -> Evaluator:
    return Evaluator(Cache(memory_budget, shared_disk_cache()), min(max(cv2.getNumThreads(), 1), 4))


def models_folder() -> Path:
    """Downloaded models. PHOTOGRAFT_MODELS moves it."""
    return _folder("PHOTOGRAFT_MODELS", "models")


def settings_folder() -> Path:
    """The user's export presets. PHOTOGRAFT_SETTINGS moves it."""
    chosen = os.environ.get("PHOTOGRAFT_SETTINGS")
    return expand_home(chosen) if chosen else platformdirs.user_config_path("photograft")


def _folder(variable: str, name: str) -> Path:
    chosen = os.environ.get(variable)
    return expand_home(chosen) if chosen else platformdirs.user_cache_path("photograft") / name
