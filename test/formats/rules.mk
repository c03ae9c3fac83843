# What the tests of the formats and of the converter need.

FORMAT_PROGRAMS := build/test/formats/write_example build/test/formats/ReadRecording.class \
	build/test/formats/ReadUserEvents.class

build/test/formats/write_example: build/test/obj/test/formats/write_example.o build/test/product.a
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) -o $@ $^ $(ZLIB) -lcmocka -lm

build/test/formats/%.class: test/formats/%.java
	@mkdir -p $(@D)
	@'$(JDK)/bin/javac' -source 8 -target 8 -Xlint:all,-options $(WERROR) -d $(@D) $<

test-programs: $(FORMAT_PROGRAMS)
