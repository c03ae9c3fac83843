# Each *_test.c is a cmocka program, linked with the product under ASan and UBSan.

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_TESTS := $(patsubst test/unit/%.c,build/test/unit/%,$(wildcard test/unit/*_test.c))
UNIT_HELPERS := $(patsubst %.c,build/test/obj/%.o,$(filter-out %_test.c,$(wildcard test/unit/*.c)))
UNIT_PRODUCT := $(patsubst %.c,build/test/obj/%.o,$(filter-out %/main.c %/entry.c src/agent/interpose/%,$(call sources,$(AGENT_LAYERS) listing outside cli) \
	$(CONVERTER_SOURCES)))
STACK_USE_TEST := build/test/unit/stack_use_test

build/test/obj/%.o: %.c | prerequisites
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) -iquote test -Wall -Wextra $(WERROR) $(SANITIZE) -MMD -MP -c -o $@ $<

build/test/obj/src/format/page_files.o: $(PAGE_FILES)

build/test/product.a: $(UNIT_PRODUCT) $(UNIT_HELPERS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(filter-out $(STACK_USE_TEST),$(UNIT_TESTS)): build/test/unit/%: build/test/obj/test/unit/%.o build/test/product.a
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) -o $@ $^ $(DEMANGLER) $(MINIZIP) $(ZLIB) $(LZMA) $(PCRE) $(JANSSON) -lcmocka -pthread -ldl -lm

# Sanitizers inflate frames, so this one takes the objects that ship, bound early as the library is.
$(STACK_USE_TEST): test/unit/stack_use_test.c $(call objects,base sigsafe native jvm source)
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) -iquote test -Wall -Wextra $(WERROR) $(CFLAGS) -o $@ $^ $(DEMANGLER) $(ZLIB) $(LZMA) \
		-Wl,--gc-sections,-z,now -lcmocka -pthread -ldl

# Libraries of one size, so that one can take another's address. Those named *_bare have no build id.
PLUGIN_FLAGS_red := -DCOLOUR=red -Wl,--build-id,-z,lazy,--hash-style=gnu
PLUGIN_FLAGS_tan := -DCOLOUR=tan -Wl,--build-id,-z,now,-z,relro,--hash-style=sysv
PLUGIN_FLAGS_red_bare := -DCOLOUR=red -Wl,--build-id=none,-z,relro -fno-plt
PLUGIN_FLAGS_tan_bare := -DCOLOUR=tan -Wl,--build-id=none,-z,relro -fno-plt
PLUGIN_FLAGS_fixed := -DCOLOUR=red -Wl,-z,lazy,-Ttext-segment=0x40000000
PLUGINS := $(patsubst %,build/test/unit/lib%.so,red tan red_bare tan_bare fixed)

$(PLUGINS): build/test/unit/lib%.so: test/unit/fixtures/plugin.c test/unit/rules.mk
	@mkdir -p $(@D)
	@$(CC) -O1 -fomit-frame-pointer -shared -fPIC $(PLUGIN_FLAGS_$*) -o $@ $<

# localedef complains of the categories that are left out, and writes the one that is there.
COMMA_LOCALE := build/test/unit/comma/LC_NUMERIC
$(COMMA_LOCALE): test/unit/fixtures/comma.locale test/unit/fixtures/comma.charmap
	@mkdir -p $(@D)
	@localedef -c -i $< -f $(word 2,$^) $(@D) 2>/dev/null || test -s $@

$(UNIT_TESTS): | $(PLUGINS) $(COMMA_LOCALE)

# Some tests build fixtures themselves.
build/test/unit/fixtures:
	@mkdir -p $(@D)
	@ln -sfnr test/unit/fixtures $@

$(UNIT_TESTS): | build/test/unit/fixtures
