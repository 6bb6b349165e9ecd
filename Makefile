PYTHON ?= python3
NEWER = $(foreach name,python3.13 python3.12,$(shell $(name) -c 'print("$(name)")' 2>/dev/null))
BENCH_PYTHON ?= $(firstword $(NEWER) $(PYTHON))
VENV ?= .venv
BIN := $(VENV)/bin
DENO := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno
SCRIPT := src/paribus/report/templates/page.js

.PHONY: demo test test-heavy coverage lint docs tutorial sklearn-suite bench bench-here

demo: $(VENV)/.core
	$(BIN)/paribus demo

test: $(VENV)/.test
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

# With torch, scikit-survival and imbalanced-learn, which get an environment of their own.
test-heavy:
	$(MAKE) .venv-heavy/.heavy VENV=.venv-heavy
	.venv-heavy/bin/pytest -n 2 $(ARGS)

coverage: $(VENV)/.test
	$(BIN)/pytest -n 2 --dist loadfile --cov=paribus $(ARGS)

docs: $(VENV)/.docs
	rm -rf docs/api site
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --doctree-dir build/docs \
		--conf-dir docs/site docs site

tutorial: $(VENV)/.test
	MPLBACKEND=Agg $(BIN)/python -m docs.site.tutorial

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy tests/typed_program.py
	$(BIN)/lint-imports
	$(DENO) lint $(SCRIPT)
	$(DENO) fmt --check --line-width 100 $(SCRIPT)

sklearn-suite: $(VENV)/.test
	$(BIN)/python -m tests.sklearn_suite

# The newest peers need Python 3.12 or newer, so the benchmarks have an environment of their own.
bench:
	$(MAKE) bench-here VENV=.venv-bench PYTHON=$(BENCH_PYTHON)

# DiCE asks for XGBoost's GPU build, which would replace the CPU one.
bench-here: $(VENV)/.bench
	$(BIN)/python -m pip install --quiet --no-deps dice-ml
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# One stamp per extra, so that each target installs only what it needs.
$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
