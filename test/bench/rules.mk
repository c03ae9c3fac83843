# The benchmark needs JDK 11 or later, and shares two programs with the tests.

BENCH_PROGRAMS := build/bench/stalls build/bench/stalls_static build/bench/libempty.so build/bench/scopes build/bench/classes/.built build/test/classes/.built $(H2_JAR)

.PHONY: rotations
rotations: all build/test/classes/.built
	@echo "rotations, resident KB, mappings, descriptors"
	@test/bench/rotations.sh 10000

build/bench/libempty.so: test/bench/empty_handler.c
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) -Wall -Wextra $(WERROR) -O2 -fPIC -shared -o $@ $<

build/bench/scopes: test/bench/scopes.c $(LIBRARY)
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) -Wall -Wextra $(WERROR) -O2 -o $@ $< -Lbuild/lib -lsonde '-Wl,-rpath,$$ORIGIN/../lib'

build/bench/classes/.built: $(wildcard test/bench/*.java) | $(BUILD)/java/.built
	@mkdir -p $(@D)
	@'$(JDK)/bin/javac' -source 11 -target 11 -Xlint:all,-options $(WERROR) -cp $(BUILD)/java/classes -d $(@D) $^
	@touch $@

build/bench/stalls build/bench/stalls_static: test/bench/stalls.c
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(TARGET_FLAGS) -iquote test $(if $(findstring static,$@),-static) -o $@ $<
