# make soak, make faults, which shares its programs, and the test under TSan.

.PHONY: soak faults
SOAK_SECONDS ?= 600
SOAK_PROGRAMS := build/test/soak/.built $(patsubst test/soak/%.c,build/test/lib/%.so,$(wildcard test/soak/lib*.c))

build/test/soak/.built: $(wildcard test/soak/*.java) build/test/classes/.built $(BUILD)/java/.built
	@rm -rf $(@D) && mkdir -p $(@D)
	@'$(JDK)/bin/javac' -source 8 -target 8 -Xlint:all,-options $(WERROR) -d $(@D) \
		-cp $(BUILD)/java/classes:build/test/classes $(filter %.java,$^)
	@touch $@

build/test/lib/%.so: test/soak/%.c test/soak/traffic.h
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(TARGET_FLAGS) -g -fno-builtin -shared -fPIC -Wl,-z,now -o $@ $<

build/test/bin/races: test/soak/races.c $(call sources,sigsafe) src/source/scopes.c src/source/read_labels.c \
		$(wildcard src/sigsafe/*.h)
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) -iquote test -Wall -Wextra $(WERROR) -O1 -g -fsanitize=thread -ffunction-sections -o $@ \
		$(filter-out %/peek.c %/chain.c,$(filter %.c,$^)) -Wl,--gc-sections -lcmocka

build/test/bin/traffic: test/soak/traffic.c test/soak/traffic.h
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(TARGET_FLAGS) -g -fno-builtin -pthread -o $@ $< -ldl

test-programs: $(SOAK_PROGRAMS) build/test/bin/races build/test/bin/traffic

soak: all $(TARGET_PROGRAMS) $(SOAK_PROGRAMS)
	@test/soak/run $(SOAK_SECONDS) $(SOAK_SEED)

faults: all test-programs
	@EVERY_FAULT=1 FILE_SECONDS=7200 test/run project/soak
