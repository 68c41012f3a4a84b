PYTHON ?= python3
SECONDS ?= 180
SANITIZER ?= address
BIN := .venv/bin
EXTRAS := $(addprefix .venv/with-,ask retrieval study)
INSTALL ?= $(BIN)/pip install --quiet --no-compile
DIST_TOOLS := target/dist-tools
SAMPLE := fixtures/retrieval
NATIVE := Cargo.toml Cargo.lock $(shell find rust -name target -prune -o -name fuzz -prune -o -type f -print)
# Folders of the installed packages that are not worth compiling to bytecode.
NEVER_IMPORTED := tests?|mypyc?|pip|setuptools|networkx|nltk|joblib|pygments/lexers|dask/(array|dataframe)
NEVER_IMPORTED := $(NEVER_IMPORTED)|onnxruntime/(transformers|quantization)|sqlalchemy/(dialects|testing)|async_api
# Tests and clippy reuse the dependencies that the release build compiles.
SHARED := --locked --workspace --release --config rust/unoptimised.toml
# What maturin tells PyO3, which is compiled again whenever it is told something else.
PYO3 = $(shell $(PYTHON) -c 'import os, sys; print("PYO3_PYTHON=" + repr(os.path.realpath(sys._base_executable)), \
	"PYO3_ENVIRONMENT_SIGNATURE=cpython-%d.%d-64bit" % sys.version_info[:2])')

.PHONY: run retrieval ask study test test-rust test-python lint lint-python lint-rust bench setup dist fuzz

run: setup-base
	$(BIN)/engine-eval run --engine=rules --require-bar $(ARGS)

retrieval: setup-retrieval
	rm -rf out/retrieval-sample
	$(BIN)/engine-eval retrieval --home $(SAMPLE)/home --mailbox $(SAMPLE)/mailbox.mbox --cases $(SAMPLE)/cases.json \
		--workspace out/retrieval-sample
	$(BIN)/engine-eval freshness --workspace out/retrieval-sample --case $(SAMPLE)/freshness.json

ask: setup-ask
	$(BIN)/engine-eval ask $(or $(ARGS),--agent=keyword)

study: setup-study
	rm -rf out/study-sample
	$(BIN)/engine-eval study init out/study-sample
	$(BIN)/engine-eval study run out/study-sample

test: test-rust test-python

test-rust:
	cargo test $(SHARED) --tests

test-python: setup
	$(BIN)/pytest --disable-plugin-autoload -p xdist -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: lint-python lint-rust

lint-rust:
	cargo fmt --all --check
	$(PYO3) cargo clippy $(SHARED) --all-targets -- -D warnings

lint-python: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file tools/stubtest.ini engine_eval._native
	$(BIN)/lint-imports

bench: setup
	$(BIN)/pip install --quiet "scikit-learn>=1.4"
	$(BIN)/pytest benches --quiet --benchmark-quiet $(ARGS)

setup: setup-all

# Each target installs only its own part: base, the name of an extra, or all.
setup-%: .venv/installed .venv/with-%
	@$(BIN)/python -m compileall -q engine_eval

.PRECIOUS: .venv/with-%
# A guarded process cannot write bytecode, so it is written here.
.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python tools/dependencies.py $* >$@.txt
	$(INSTALL) --requirement $@.txt
	-$(BIN)/python -m compileall -qq -j 0 -x '/($(NEVER_IMPORTED))/' .venv/lib
	touch $@ $(if $(filter all,$*),$(EXTRAS))

$(EXTRAS) .venv/with-all: | .venv/with-base

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: .venv/with-base $(NATIVE)
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pip install --quiet --no-build-isolation --no-deps --editable .
	touch $@

dist:
	test -x $(DIST_TOOLS)/bin/python || $(PYTHON) -m venv $(DIST_TOOLS)
	$(DIST_TOOLS)/bin/pip install --quiet "maturin[zig]>=1.16,<2" "auditwheel>=6" "twine>=6.1"
	$(DIST_TOOLS)/bin/python -m tools.dist

# Needs `cargo install --locked cargo-fuzz`. RUSTC_BOOTSTRAP lets stable Rust use AddressSanitizer.
fuzz: $(addprefix fuzz-,$(basename $(notdir $(wildcard rust/fuzz/targets/*.rs))))

fuzz-%:
	RUSTC_BOOTSTRAP=1 cargo fuzz run --fuzz-dir rust/fuzz --sanitizer $(SANITIZER) $* -- \
		$(addprefix -dict=,$(wildcard rust/fuzz/$*.dict)) -max_total_time=$(SECONDS)
