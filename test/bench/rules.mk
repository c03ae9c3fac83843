# The benchmark needs JDK 11 or later, and shares two programs with the tests.

BENCH_PROGRAMS := $(addprefix build/bench/,pairs free_locks stalls stalls_static libempty.so libpauses.so scopes classes/.built) $(H2_JAR)

.PHONY: bench-programs
bench-programs: $(BENCH_PROGRAMS)

.PHONY: rotations
rotations: all build/test/classes/.built
	@echo "rotations, resident KB, mappings, descriptors"
	@test/bench/rotations.sh 10000

.PHONY: hour
hour: all build/test/tomcat/.built
	@test/bench/hour.sh

build/bench/libempty.so: test/bench/empty_handler.c
build/bench/libpauses.so: test/bench/pauses.c
build/bench/libempty.so build/bench/libpauses.so:
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) -Wall -Wextra $(WERROR) -O2 -fPIC -shared -o $@ $<

build/bench/scopes: test/bench/scopes.c $(LIBRARY)
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) -Wall -Wextra $(WERROR) -O2 -o $@ $< -Lbuild/lib -lsonde '-Wl,-rpath,$$ORIGIN/../lib'

build/bench/classes/.built: $(wildcard test/bench/*.java) | $(BUILD)/java/.built build/test/classes/.built build/test/tomcat/.built
	@mkdir -p $(@D)
	@'$(JDK)/bin/javac' --release 11 -Xlint:all,-options $(WERROR) -cp $(BUILD)/java/classes:build/test/classes:build/test/tomcat -d $(@D) $^
	@touch $@

build/bench/stalls build/bench/stalls_static: test/bench/stalls.c
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(TARGET_FLAGS) -iquote test $(if $(findstring static,$@),-static) -o $@ $<

build/bench/pairs build/bench/free_locks: build/bench/%: test/bench/%.c
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(TARGET_FLAGS) -iquote test -o $@ $< -pthread
