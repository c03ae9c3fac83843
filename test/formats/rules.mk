# What the tests of the formats, of the converter and of pushing need.

FORMAT_PROGRAMS := build/test/formats/write_example build/test/push/push_example \
	build/test/formats/ReadRecording.class build/test/formats/ReadUserEvents.class

build/test/formats/write_example build/test/push/push_example: build/test/%: build/test/obj/test/%.o build/test/product.a
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) -o $@ $^ $(ZLIB) -lcmocka -pthread -ldl -lm

build/test/formats/%.class: test/formats/%.java
	@mkdir -p $(@D)
	@'$(JDK)/bin/javac' -source 8 -target 8 -Xlint:all,-options $(WERROR) -d $(@D) $<

test-programs: $(FORMAT_PROGRAMS)
