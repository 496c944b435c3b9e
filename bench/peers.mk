# Builds the peers' programs from installed packages alone. Everything it writes goes under $(OUT).

# Debian's crates are matched to Debian's compiler, whichever other one comes first on the PATH.
CARGO ?= /usr/bin/cargo
RUSTC ?= /usr/bin/rustc
RUSTFMT ?= /usr/bin/rustfmt
CRATES ?= /usr/share/cargo/registry

TOKIO_SOURCES := tokio/build.rs $(wildcard tokio/src/*.rs)

# Cargo writes its lock file beside the manifest, so it builds a copy.
$(OUT)/tokio: tokio/Cargo.toml $(TOKIO_SOURCES) peers.mk
	rm -rf "$@-build/project"
	mkdir -p "$@-build"
	cp -Rp tokio "$@-build/project"
	MAKEFLAGS= CARGO_HOME="$@-build/home" RUSTC="$(RUSTC)" "$(CARGO)" build --release --offline \
	    --quiet --manifest-path "$@-build/project/Cargo.toml" --target-dir "$@-build/target" \
	    --config 'source.crates-io.replace-with="installed"' \
	    --config 'source.installed.directory="$(CRATES)"'
	cp "$@-build/target/release/tokio-bench" "$@"

.PHONY: lint-peers
lint-peers:
	"$(RUSTFMT)" --edition 2021 --check $(TOKIO_SOURCES)
