PYTHON ?= python3
SECONDS ?= 180
BIN := .venv/bin
SAMPLE := fixtures/retrieval
NATIVE := Cargo.toml Cargo.lock $(shell find rust -name target -prune -o -name fuzz -prune -o -type f -print)

.PHONY: run retrieval ask study test test-rust test-python lint lint-python lint-rust bench setup fuzz

run: setup
	$(BIN)/engine-eval run --engine=real --require-bar $(ARGS)

retrieval: setup
	rm -rf out/retrieval-sample
	$(BIN)/engine-eval retrieval --home $(SAMPLE)/home --mailbox $(SAMPLE)/mailbox.mbox --cases $(SAMPLE)/cases.json \
		--workspace out/retrieval-sample
	$(BIN)/engine-eval freshness --workspace out/retrieval-sample --case $(SAMPLE)/freshness.json

ask: setup
	$(BIN)/engine-eval ask $(or $(ARGS),--agent=keyword)

study: setup
	rm -rf out/study-sample
	$(BIN)/engine-eval study init out/study-sample
	$(BIN)/engine-eval study run out/study-sample

test: test-rust test-python

test-rust:
	cargo test --locked --lib -p engine-eval-core -p engine-eval-guard

test-python: setup
	$(BIN)/pytest --disable-plugin-autoload -p xdist -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: lint-python lint-rust

lint-rust:
	cargo fmt --all --check
	PYO3_PYTHON=$(PYTHON) cargo clippy --locked --workspace --all-targets -- -D warnings

lint-python: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest engine_eval._native
	$(BIN)/lint-imports

bench: setup
	$(BIN)/pip install --quiet "scikit-learn>=1.4"
	$(BIN)/pytest benches --quiet --benchmark-quiet $(ARGS)

setup: .venv/installed
	@$(BIN)/python -m compileall -q engine_eval

.venv/installed: pyproject.toml $(NATIVE)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "maturin>=1.16,<2"
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pip install --quiet --no-build-isolation --no-compile \
		--editable ".[dev,documents,retrieval,ask,study,dask]"
	@# Most of the installed Python is those packages' own tests, which nothing here imports.
	-$(BIN)/python -m compileall -qq -j 0 -x '/(tests|mypyc?|pip|setuptools)/' .venv/lib
	touch $@

# Needs `cargo install --locked cargo-fuzz`. With no sanitizer it runs on stable Rust.
fuzz:
	cargo fuzz run --fuzz-dir rust/fuzz --sanitizer none decoder -- -dict=rust/fuzz/mhtml.dict -max_total_time=$(SECONDS)
	cargo fuzz run --fuzz-dir rust/fuzz --sanitizer none spans -- -max_total_time=$(SECONDS)
	cargo fuzz run --fuzz-dir rust/fuzz --sanitizer none locate -- -dict=rust/fuzz/locate.dict -max_total_time=$(SECONDS)
