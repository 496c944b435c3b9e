# The everyday commands. CMake does the building. This file needs GNU make: gmake on FreeBSD.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN 2>/dev/null || sysctl -n hw.ncpu)
# Such as -DLibClang_ROOT=/usr/lib/llvm-14.
CMAKE_FLAGS ?=

CTEST = ctest --test-dir "$(BUILD)" --parallel $(JOBS) --output-on-failure --no-tests=error

# Only the tests need cmocka, so a new build folder leaves them out until they are asked for.
NO_TESTS_YET = $(shell test -e "$(BUILD)/CMakeCache.txt" || echo -DWEFT_TESTS=OFF)

define compile
	cmake -S . -B "$(BUILD)" -DCMAKE_TARGET_MESSAGES=OFF $(1) $(CMAKE_FLAGS)
	MAKEFLAGS= cmake --build "$(BUILD)" --parallel $(JOBS) -- -s
endef

define build
	@ln -sf "$(BUILD)/compile_commands.json" compile_commands.json
	$(call compile,$(1))
endef

.PHONY: all deps test test-long test-portable cross demo install lint format clean
.NOTPARALLEL:

all:
	$(call build,$(NO_TESTS_YET))

deps:
	@scripts/deps

test:
	@scripts/deps build extra test
	$(call build,-DWEFT_TESTS=ON)
	$(CTEST) --label-exclude '^long$$'

test-long:
	@scripts/deps build extra test
	$(call build,-DWEFT_TESTS=ON)
	$(CTEST) --label-regex '^long$$'

# The tests that run on macOS and FreeBSD too. They need only a compiler and CMake.
test-portable: override BUILD := $(BUILD)/portable
test-portable:
	$(call compile,-DWEFT_TESTS=OFF -DWEFT_EXAMPLES=OFF -DWEFT_PORTABLE_TESTS=ON \
	    -DCMAKE_DISABLE_FIND_PACKAGE_LibClang=ON)
	$(CTEST)

cross:
	scripts/cross "$(BUILD)/cross"

demo:
	@scripts/deps build extra
	$(call build,$(NO_TESTS_YET))
	scripts/demo "$(BUILD)"

install: all
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"

lint:
	@scripts/deps build extra test lint
	scripts/lint "$(BUILD)/lint"

format:
	scripts/sources c | xargs -0 clang-format -i

clean:
	rm -rf "$(BUILD)" compile_commands.json
