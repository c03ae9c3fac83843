# Native programs whose right stacks are known, built as distributions build them.

NATIVE := build/test/native
NATIVE_PROGRAMS := $(addprefix $(NATIVE)/,shapes shapes_fp shapes_static habits family dispositions own_calls endings eventful storms periodic masks lock_waits embedder differential)

$(NATIVE)/shapes: test/native/shapes.cpp test/native/shapes.h test/targets/burn.h
	@mkdir -p $(@D)
	@$(CXX) $(TARGET_FLAGS) -iquote test -o $@ $< -pthread

$(NATIVE)/shapes_fp: test/native/shapes.cpp test/native/shapes.h test/targets/burn.h
	@mkdir -p $(@D)
	@$(CXX) $(TARGET_FLAGS) -iquote test -fno-omit-frame-pointer -O0 -o $@ $< -pthread

$(NATIVE)/shapes_static: test/native/shapes.cpp test/native/shapes.h test/targets/burn.h
	@mkdir -p $(@D)
	@$(CXX) $(TARGET_FLAGS) -iquote test -static -o $@ $< -pthread

# libunwind defines C++'s unwinder too, so the usual one is named first.
$(NATIVE)/differential: test/native/differential.cpp test/native/shapes.h $(NATIVE)/own_walk.o $(call objects,base sigsafe native)
	@$(CXX) $(TARGET_FLAGS) -iquote test -o $@ $< $(filter %.o,$^) -Wl,--gc-sections $(LZMA) $(ZLIB) -lgcc_s -lunwind -pthread -ldl

$(NATIVE)/own_walk.o: test/native/own_walk.c | prerequisites
	@mkdir -p $(@D)
	@$(COMPILE) -c -o $@ $<

$(NATIVE)/%: test/native/%.c test/targets/burn.h
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(TARGET_FLAGS) -iquote test -o $@ $< -pthread -ldl

test-programs: $(NATIVE_PROGRAMS)
