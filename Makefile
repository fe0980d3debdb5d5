PYTHON ?= python3

.PHONY: demo test test-install lint fixtures model

# The held and the padded clip are meant not to pass, so exit code 1 is the expected one.
demo: .venv-demo/ready
	.venv-demo/bin/hfps-audit fixtures/held.mov --window 7; test $$? -eq 1
	@echo
	.venv-demo/bin/hfps-audit fixtures --window 7; test $$? -eq 1

test: .venv/ready
	.venv/bin/pytest -n auto -m "not install"

test-install: .venv/ready
	.venv/bin/pytest -n auto -m install

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy --strict src
	.venv/bin/lint-imports --no-cache

fixtures: .venv/ready
	.venv/bin/python -m fixtures.make
	.venv/bin/python -m fixtures.readme_pictures

model: .venv-train/ready
	.venv-train/bin/python -m training

.venv-train/ready: pyproject.toml
	$(PYTHON) -m venv .venv-train
	.venv-train/bin/python -m pip install --quiet --editable '.[train]'
	touch $@

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable '.[dev]'
	touch $@

.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python -m pip install --quiet --editable .
	touch $@
