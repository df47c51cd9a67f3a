# Every target sets up what it needs in $(VENV), from the exact versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet $(PIP_ARGS) --constraint constraints.txt --editable

.PHONY: demo quick test test-lowest lint league bench paper emotions ratings photographs samples streaming explorer speed install dev

demo: install
	$(BIN)/labelspace demo

quick: dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile tests/kinds tests/translation tests/space

# Three workers on two cores, because a test often waits for a server or a browser. And glibc keeps
# freed arrays, which it would otherwise fault in anew.
test: export GLIBC_TUNABLES := glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=268435456
test: dev
	.ci/system-packages
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 3 --dist loadfile $(PYTEST_ARGS)

# The same tests in an environment of their own, with each dependency at its lower bound.
LOWEST ?= $(VENV)/lowest
test-lowest:
	$(PYTHON) -m venv $(LOWEST)
	sed -En 's/^(  |ray = \[)"([a-z0-9_-]+)(\[[a-z]+\])?>=([0-9.]+).*/\2==\4/p' pyproject.toml \
		> $(LOWEST)/constraints.txt
	$(LOWEST)/bin/python -m pip install --quiet $(PIP_ARGS) \
		--constraint $(LOWEST)/constraints.txt --editable '.[dev]'
	OMP_NUM_THREADS=1 $(LOWEST)/bin/python -m pytest --numprocesses 2 --dist loadfile $(PYTEST_ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
	export LABELSPACE_HOME="$$home" LABELSPACE_DATABASE_URL= && \
	$(BIN)/alembic upgrade head && $(BIN)/alembic check

league: dev
	$(BIN)/python -m benchmarks.league

bench: dev
	$(BIN)/python -m benchmarks.bench csv emotions rows labels datasets

paper: install
	$(BIN)/python -m benchmarks.paper

emotions: install
	$(BIN)/python -m benchmarks.emotions

ratings: install
	$(BIN)/python -m benchmarks.league ratings
	$(BIN)/python -m benchmarks.emotions.rated

photographs: install
	$(BIN)/python -m benchmarks.photographs

samples: dev
	$(BIN)/python -m benchmarks.samples

streaming: dev
	$(BIN)/python -m benchmarks.streaming

explorer: dev
	$(BIN)/python -m benchmarks.explorer

speed: $(VENV)/.with-benchmark
	$(BIN)/python -m benchmarks.bench twenty intents refits texts start memory boxes
	$(BIN)/python -m benchmarks.service

install: $(VENV)/.installed
dev: $(VENV)/.with-dev

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

$(VENV)/.with-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@ $(VENV)/.installed
