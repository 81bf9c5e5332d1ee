RUST := scripts/with-rust
TOOLS := scripts/with-tools
SERVICES := $(TOOLS) scripts/with-chromium scripts/with-postgres $(RUST)

.PHONY: run build test test-rust test-e2e test-engines test-packages lint format package bench-rules bench-merge bench-ui screenshots

# ARGS goes to `morag serve` here, and to pytest in test-e2e and test-engines.
run:
	@$(RUST) cargo run --locked --package morag -- serve --demo $(ARGS)

build:
	$(RUST) cargo build --locked --package morag

test: test-rust test-e2e

test-rust:
	$(TOOLS) scripts/with-postgres $(RUST) cargo test --locked --workspace --tests -- --include-ignored

test-e2e: build
	$(SERVICES) pytest $(ARGS)

test-engines: build
	$(TOOLS) scripts/with-engines $(RUST) pytest e2e/engines $(ARGS)

test-packages:
	$(SERVICES) scripts/test-packages

lint:
	$(RUST) cargo fmt --all --check
	$(RUST) cargo clippy --locked --workspace --all-targets -- --deny warnings
	$(RUST) cargo clippy --locked --package morag-app --features hydrate --target wasm32-unknown-unknown -- --deny warnings
	$(TOOLS) ruff format --check
	$(TOOLS) ruff check
	$(TOOLS) mypy
	$(TOOLS) biome check --error-on-warnings --indent-style=space --line-width=100 e2e/oidc
	$(TOOLS) shellcheck --external-sources --source-path=scripts scripts/* .ci/run

format:
	$(RUST) cargo fmt --all
	$(TOOLS) ruff format
	$(TOOLS) biome format --write --indent-style=space --line-width=100 e2e/oidc

package:
	@$(RUST) scripts/package

bench-rules bench-merge bench-ui:
	$(RUST) cargo build --locked --release --package morag
	cd e2e && ../$(TOOLS) ../scripts/with-chromium ../$(RUST) sh -c 'MORAG_BIN=$$CARGO_TARGET_DIR/release/morag python -m benchmarks.$(@:bench-%=%)'

# Rewrites the README's picture, and puts one of every page in OUT.
screenshots: build
	cd e2e && ../$(TOOLS) ../scripts/with-chromium ../$(RUST) python -m harness.screenshots $(abspath $(OUT))
