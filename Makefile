PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint benchmark

demo: .venv/installed
	$(BIN)/chunker ask examples/lighthouse.md \
		-q "Who was in charge of the masons?" \
		-q "Why were the fog bells useless?" \
		-q "how much does the museum cost for adults" \
		-q "Who won the 1998 World Cup?"

# Two processes of one thread each: the tests' models are too small to gain from more.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev .venv/packages
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.venv/packages $(BIN)/lint-imports --no-cache

# CHUNKER_DATA names the data folder. ARGS picks parts and sizes: see docs/figures.md.
benchmark: .venv/installed-dev .venv-peers/installed
	$(BIN)/python -m benchmarks --peer-python .venv-peers/bin/python $(ARGS)

# The linters know a package by its folder's name, so they get the folders under their installed names.
.venv/packages: | .venv/pyvenv.cfg
	mkdir $@
	for name in agents envs knowledge; do ln -s ../../$$name $@/chunker_$$name; done
	ln -s ../../scripts $@/chunker_cli

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/python $(PIP_INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/python $(PIP_INSTALL) --editable ".[dev]"
	touch $@ .venv/installed

.venv-peers/installed: benchmarks/requirements.txt constraints.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python $(PIP_INSTALL) --requirement $<
	touch $@
