# A kernel in Rust, on the second kernel's boot sector, entry code and linker script.

RUST_SOURCES := profiler/dist/tickprof.rs $(wildcard tests/rust/*.rs)
RUST_FLAGS := --edition 2024 --crate-type staticlib -C panic=abort
RUST_CODE_FLAGS := -C opt-level=2 -C no-redzone=yes -C force-frame-pointers=yes -C lto

$(BUILD)/port/rust.a: $(RUST_SOURCES)
	$(call step,RUST)
	MAKEFLAGS= rustc $(RUST_FLAGS) $(RUST_CODE_FLAGS) tests/rust/main.rs -o $@

$(BUILD)/port/rust.linked: $(addprefix $(BUILD)/port/,entry.o bytes.o library-small.o rust.a) \
		tests/port/link.ld
	$(call step,LD)
	$(LD) -T tests/port/link.ld --gc-sections $(filter %.o %.a,$^) -o $@

.PHONY: lint-rust
lint-rust:
	rustfmt --edition 2024 --check $(RUST_SOURCES)
	mkdir -p $(BUILD)/lint
	MAKEFLAGS= clippy-driver $(RUST_FLAGS) -D warnings --emit metadata \
	    tests/rust/main.rs --out-dir $(BUILD)/lint

TEST_INPUTS += $(BUILD)/port/rust.img
