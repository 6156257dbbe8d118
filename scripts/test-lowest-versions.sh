#!/bin/sh
# Installs the lowest version that pyproject.toml allows of each dependency, on the lowest Python,
# and runs the tests with them. Its arguments go to pytest. It needs uv and python3.11.
set -eu
cd "$(dirname "$0")/.."
venv=${LOWEST_FOLDER:-build/lowest}

uv venv --quiet --allow-existing --python 3.11 "$venv"
uv pip compile --quiet --python "$venv" --resolution lowest-direct --extra cluster pyproject.toml \
  --no-header --no-annotate > "$venv/lowest.txt"
uv pip install --quiet --python "$venv" --requirement "$venv/lowest.txt" --editable '.[dev]'

OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 exec "$venv/bin/python" -m pytest "$@"
