# A stand-in for a JVM, on both C libraries, and programs for the musl agent to sample.

TARGET_PROGRAMS += build/test/glibc/libjvm.so build/test/musl/libjvm.so build/test/musl/worker build/test/musl/meddler musl

build/test/glibc/libjvm.so: test/containers/mock_jvm.c src/base/channel.h
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(TARGET_FLAGS) -iquote src -o $@ $< -pthread -ldl

build/test/musl/libjvm.so: test/containers/mock_jvm.c src/base/channel.h
	@mkdir -p $(@D)
	@$(MUSL_CC) -std=c11 $(TARGET_FLAGS) -iquote src -o $@ $<

build/test/musl/worker build/test/musl/meddler: build/test/musl/%: test/containers/musl_%.c test/targets/burn.h
	@mkdir -p $(@D)
	@$(MUSL_CC) -std=c11 $(TARGET_FLAGS) -iquote test -Wl,--eh-frame-hdr -o $@ $<
