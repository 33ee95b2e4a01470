# Each target sets up what it needs: a virtual environment and a release build of the core.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet
DEVELOP := VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --quiet
CORE_SOURCES := Cargo.toml Cargo.lock pyproject.toml $(shell find src -name '*.rs')

.PHONY: demo test lint bench wheel

demo: $(VENV)/.core
	$(BIN)/tinyevo fit wine

test: $(VENV)/.test
	cargo test --locked --release
	$(BIN)/pytest -n auto --dist loadfile

lint: $(VENV)/.test $(VENV)/.lint
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN))/python cargo clippy --locked --all-targets --all-features -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# YARDSTICK names the folder that holds the benchmark tables (data/) and the peers (yardstick/).
bench: $(VENV)/.test $(VENV)/.bench
	cargo bench --locked
	$(BIN)/python benches/features.py
ifdef YARDSTICK
	$(BIN)/python benches/peers.py $(YARDSTICK)
else
	@echo "To time the searches beside their peers too: make bench YARDSTICK=FOLDER"
endif

# Zig links against an old glibc, so the wheel runs on more than the system that built it.
wheel: $(VENV)/.wheel
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/maturin build --release --locked --sdist --out dist \
		$(if $(filter Linux,$(shell uname -s)),--zig --compatibility manylinux2014)

$(VENV)/.tools:
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1' 'maturin>=1.9.4,<2'
	touch $@

$(VENV)/.core: $(VENV)/.tools $(CORE_SOURCES)
	$(DEVELOP)
	touch $@

$(VENV)/.test: $(VENV)/.core
	$(DEVELOP) --extras dask,onnx,parquet,sympy
	$(PIP) --group test
	touch $@

$(VENV)/.lint $(VENV)/.bench $(VENV)/.wheel: $(VENV)/.%: $(VENV)/.tools pyproject.toml
	$(PIP) --group $*
	touch $@
