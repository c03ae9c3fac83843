# Programs whose native memory is known.

MEMORY := build/test/memory
MEMORY_FLAGS = $(TARGET_FLAGS) -iquote test -Wno-alloc-size-larger-than -pthread

$(MEMORY)/%: test/memory/%.c test/memory/site.h
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(MEMORY_FLAGS) -o $@ $< -ldl

$(MEMORY)/%_musl: test/memory/%.c test/memory/site.h
	@mkdir -p $(@D)
	@$(MUSL_CC) -std=c11 $(MEMORY_FLAGS) -Wl,--eh-frame-hdr -o $@ $<

$(MEMORY)/blocks_fixed: test/memory/blocks.c test/memory/site.h
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(MEMORY_FLAGS) -fno-pie -no-pie -o $@ $< -ldl

$(MEMORY)/blocks_sealed: test/memory/blocks.c test/memory/site.h
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(MEMORY_FLAGS) -fno-plt -Wl,-z,now,-z,relro -o $@ $< -ldl

$(MEMORY)/blocks_own_malloc: test/memory/blocks.c test/memory/own_malloc.c test/memory/site.h
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(MEMORY_FLAGS) -o $@ $(filter %.c,$^) -ldl

$(MEMORY)/plugin.so $(MEMORY)/plugin_sealed.so: test/memory/plugin.c test/memory/site.h
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(MEMORY_FLAGS) -shared -fPIC $(if $(findstring sealed,$@),-fno-plt) -o $@ $<

$(MEMORY)/split_malloc.so $(MEMORY)/split_back_end.so: test/memory/split_malloc.c
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(MEMORY_FLAGS) -shared -fPIC -fno-builtin $(if $(findstring back_end,$@),-DBACK_END) -o $@ $<

$(MEMORY)/objects: test/memory/objects.cpp test/memory/site.h
	@mkdir -p $(@D)
	@$(CXX) -std=c++17 $(MEMORY_FLAGS) -o $@ $<

test-programs: $(addprefix $(MEMORY)/,blocks blocks_musl blocks_fixed blocks_sealed blocks_own_malloc plugin.so plugin_sealed.so objects grow grow_musl \
	split_malloc.so split_back_end.so)
