# Builds the peers' programs from installed packages alone. Everything it writes goes under $(OUT).

# Debian's crates are matched to Debian's compiler, whichever other one comes first on the PATH.
CARGO ?= /usr/bin/cargo
RUSTC ?= /usr/bin/rustc
RUSTFMT ?= /usr/bin/rustfmt
CRATES ?= /usr/share/cargo/registry
GO ?= go
GOFMT ?= gofmt

TOKIO_SOURCES := tokio/build.rs $(wildcard tokio/src/*.rs)
ASIO_SOURCES := $(wildcard asio/*.cpp)
ASIO_OBJECTS := $(ASIO_SOURCES:asio/%.cpp=$(OUT)/asio-build/%.o)
LIBUV_SOURCES := $(wildcard libuv/*.c)

ASIO_FLAGS = -std=c++20 -O2 -DNDEBUG -Wall -Wextra -pthread
LIBUV_FLAGS = -std=c11 -O2 -D_GNU_SOURCE -Wall -Wextra $$(pkg-config --cflags libuv)
GO_COMMAND = cd go && GOCACHE="$(OUT)/go-build/cache" GOPATH="$(OUT)/go-build/path" GOPROXY=off \
    GOTOOLCHAIN=local GOFLAGS=-buildvcs=false CGO_ENABLED=0 "$(GO)"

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

$(OUT)/asio-build/%.o: asio/%.cpp asio/workloads.hpp $(SUPPORT) peers.mk
	mkdir -p "$(@D)"
	$(CXX) $(ASIO_FLAGS) -c $< -o "$@"

$(OUT)/asio: $(ASIO_OBJECTS)
	$(CXX) $(ASIO_FLAGS) $^ -o "$@"

$(OUT)/go: go/go.mod $(wildcard go/*.go) peers.mk
	$(GO_COMMAND) build -o "$@" .
	touch "$@"

$(OUT)/libuv: $(LIBUV_SOURCES) libuv/workloads.h $(SUPPORT) peers.mk
	mkdir -p "$(@D)"
	$(CC) $(LIBUV_FLAGS) $(LIBUV_SOURCES) $$(pkg-config --libs libuv) -o "$@"

.PHONY: lint-peers
lint-peers:
	"$(RUSTFMT)" --edition 2021 --check $(TOKIO_SOURCES)
	difference=$$("$(GOFMT)" -d go) && printf %s "$$difference" && test -z "$$difference"
	$(GO_COMMAND) vet .
	gcc $(LIBUV_FLAGS) -Werror -fsyntax-only $(LIBUV_SOURCES)
	clang $(LIBUV_FLAGS) -Werror -fsyntax-only $(LIBUV_SOURCES)
	clang-format --dry-run --Werror $(ASIO_SOURCES) asio/workloads.hpp
	g++ $(ASIO_FLAGS) -Werror -fsyntax-only $(ASIO_SOURCES)
