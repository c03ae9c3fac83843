# libFuzzer targets. make fuzz runs each for FUZZ_SECONDS, and make test runs a short seeded slice.

.PHONY: fuzz
FUZZ_SECONDS ?= 120
FUZZERS := $(patsubst test/fuzz/%_fuzz.c,build/test/fuzz/%,$(wildcard test/fuzz/*_fuzz.c))
FUZZ_SEEDS := build/test/fuzz/seeds/made
FUZZ_EXAMPLE := $(patsubst %,build/test/fuzz/obj/test/unit/%.o,every_event made_profile)
FUZZ_PRODUCT := $(call sources,sigsafe native $(SHARED_LAYERS) listing) src/outside/perf_map.c src/source/trace/matching.c \
	$(addprefix src/cli/,attach/partial_profile.c target/counters.c target/process.c terminal/display.c) \
	$(filter-out %/main.c,$(CONVERTER_SOURCES))

build/test/fuzz/obj/%.o: %.c | prerequisites
	@mkdir -p $(@D)
	@clang $(SOURCE_FLAGS) -iquote test -Wall -Wextra $(WERROR) $(SANITIZE) -fsanitize=fuzzer-no-link -ffunction-sections \
		-MMD -MP -c -o $@ $<

build/test/fuzz/product.a: $(FUZZ_PRODUCT:%.c=build/test/fuzz/obj/%.o)
	@rm -f $@
	@$(AR) qcs $@ $^

$(FUZZERS): build/test/fuzz/%: build/test/fuzz/obj/test/fuzz/%_fuzz.o build/test/fuzz/product.a
	@clang $(SANITIZE) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(filter %.a,$^) $(MINIZIP) $(ZLIB) $(LZMA) $(PCRE) \
		$(JANSSON) -lcmocka -lm -Wl,--gc-sections

build/test/fuzz/sources: $(FUZZ_EXAMPLE)

build/test/fuzz/write_seeds: build/test/fuzz/obj/test/fuzz/write_seeds.o $(FUZZ_EXAMPLE) build/test/fuzz/product.a
	@clang $(SANITIZE) -o $@ $^ $(ZLIB) -lcmocka -lm -Wl,--gc-sections

$(FUZZ_SEEDS): test/fuzz/seed.sh build/test/fuzz/write_seeds test/unit/demangle_test.c \
		$(wildcard test/unit/fixtures/* test/unit/fixtures/profiles/* test/fuzz/findings/*/*)
	@$< $(@D)
	@touch $@

test-programs: $(FUZZERS) $(FUZZ_SEEDS)

# What it learns and what it finds stay in build/test/fuzz.
fuzz: $(FUZZERS) $(FUZZ_SEEDS)
	@cd build/test/fuzz && for name in $(notdir $(FUZZERS)); do mkdir -p corpus/$$name && \
		./$$name -max_total_time=$(FUZZ_SECONDS) -timeout=2 -rss_limit_mb=1024 -max_len=16384 -artifact_prefix=$$name- \
			corpus/$$name seeds/$$name || exit; done
