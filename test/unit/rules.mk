# Each *_test.c is a cmocka program, linked with the product under ASan and UBSan.

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_TESTS := $(patsubst test/unit/%.c,build/test/unit/%,$(wildcard test/unit/*_test.c))
UNIT_HELPERS := $(patsubst %.c,build/test/obj/%.o,$(filter-out %_test.c,$(wildcard test/unit/*.c)))
UNIT_PRODUCT := $(patsubst %.c,build/test/obj/%.o,$(filter-out %/main.c %/entry.c,$(call sources,$(AGENT_LAYERS) cli)))

build/test/obj/%.o: %.c | prerequisites
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) -iquote test -Wall -Wextra $(WERROR) $(SANITIZE) -MMD -MP -c -o $@ $<

build/test/obj/src/format/page_files.o: $(PAGE_FILES)

build/test/product.a: $(UNIT_PRODUCT) $(UNIT_HELPERS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(UNIT_TESTS): build/test/unit/%: build/test/obj/test/unit/%.o build/test/product.a
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) -o $@ $^ $(DEMANGLER) -lcmocka -pthread -ldl -lm
