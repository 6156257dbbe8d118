PYTHON ?= python3

.PHONY: install demo test lint lock

install demo test lint:
	@$(PYTHON) make.py $@

# Needs uv. It keeps the present pins where it can; add --upgrade to move them.
lock:
	uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
	  --no-header --no-annotate --output-file requirements.lock
