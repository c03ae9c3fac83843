# make builds the product and installs nothing. make demo and make test first install what is missing.

CFLAGS ?= -O2 -g
# For another CPU or C library, give a compiler and a folder: make CC=aarch64-linux-gnu-gcc BUILD=build/aarch64
BUILD := build
CPU := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
OTHER_CPUS := $(filter-out $(CPU),x86_64 aarch64)
MUSL_CC := musl-gcc
FOR_MUSL := $(findstring musl,$(CC) $(shell $(CC) -dumpmachine 2>/dev/null))
LIBC_FLAGS := $(if $(FOR_MUSL),-include src/base/musl.h)
JDK := $(if $(wildcard $(JAVA_HOME)/include/jvmti.h),$(JAVA_HOME),$(shell scripts/jdks.sh any))

# CI sets WERROR=-Werror. A warning that is new in a user's compiler should not stop their build.
WARNINGS := -Wall -Wextra $(WERROR) -Wshadow -Wconversion -Wmissing-prototypes -Wvla
PAGE_FILES := $(wildcard src/format/page/*)
OWN_CLASSES := $(BUILD)/obj/jvm/classes
comma := ,
space := $() $()
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -iquote src -iquote . -isystem '$(JDK)/include' -isystem '$(JDK)/include/linux' \
	-DPAGE_FILES='"$(subst $(space),$(comma),$(notdir $(PAGE_FILES)))"' -DOWN_CLASSES='"$(OWN_CLASSES)"'
# Sibling calls keep the thread hook's frame out of the application's stacks, whatever CFLAGS says.
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(LIBC_FLAGS) $(CPPFLAGS) $(CFLAGS) -foptimize-sibling-calls -fPIC -fvisibility=hidden \
	-ffunction-sections -fdata-sections -MMD -MP

sources = $(sort $(shell find $(addprefix src/,$(1)) -name '*.c' $(OTHER_CPUS:%=! -path '*/%/*')))
objects = $(patsubst src/%.c,$(BUILD)/obj/%.o,$(call sources,$(1)))
SHARED_LAYERS := base perf options profile analysis format
SAMPLING_LAYERS := sigsafe native jvm source resolve
AGENT_LAYERS := $(SHARED_LAYERS) $(SAMPLING_LAYERS) sink agent
CLI_LAYERS := $(SHARED_LAYERS) $(SAMPLING_LAYERS) sink listing outside cli
DEMANGLER := -Wl,--exclude-libs,ALL $(shell $(CC) $(LDFLAGS) -print-file-name=libsupc++.a)
ZLIB := $(shell $(CC) $(LDFLAGS) -print-file-name=libz.a)
LZMA := $(shell $(CC) $(LDFLAGS) -print-file-name=liblzma.a)
MINIZIP := $(shell $(CC) $(LDFLAGS) -print-file-name=libminizip.a)
ASM_JAR ?= /usr/share/java/asm.jar
PCRE := $(shell $(CC) $(LDFLAGS) -print-file-name=libpcre2-8.a)
JANSSON := $(shell $(CC) $(LDFLAGS) -print-file-name=libjansson.a)

LIBRARY := $(BUILD)/lib/libsonde.so
MUSL_LIBRARY := $(BUILD)/lib/musl/libsonde.so
PROGRAM := $(BUILD)/bin/sonde
CONVERTER := $(BUILD)/bin/sonde-convert
CONVERTER_SOURCES := $(sort $(shell find converter -name '*.c'))
LINKS := $(BUILD)/lib/libasyncProfiler.so $(BUILD)/bin/asprof $(BUILD)/bin/jfrconv
HEADERS := $(addprefix $(BUILD)/,$(wildcard include/*.h))

.PHONY: all musl clean demo docs prerequisites
.DELETE_ON_ERROR:

all: $(LIBRARY) $(PROGRAM) $(CONVERTER) $(LINKS) $(HEADERS)

# -z now keeps the lazy binder out of the handler. nodelete keeps the handler itself: the JVM closes a
# library whose command failed.
$(LIBRARY): $(call objects,$(AGENT_LAYERS)) src/agent/exports.map
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) -shared $(LDFLAGS) -o $@ $(filter %.o,$^) $(DEMANGLER) $(ZLIB) $(LZMA) -pthread -ldl \
		-Wl,--version-script=src/agent/exports.map,--gc-sections,-z,defs,-z,now,-z,nodelete

$(PROGRAM): $(call objects,$(CLI_LAYERS))
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(LDFLAGS) -o $@ $^ $(DEMANGLER) $(MINIZIP) $(ZLIB) $(LZMA) -pthread -ldl -Wl,--gc-sections

$(CONVERTER): $(CONVERTER_SOURCES:%.c=$(BUILD)/obj/%.o) $(call objects,$(SHARED_LAYERS) listing)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(LDFLAGS) -o $@ $^ $(MINIZIP) $(ZLIB) $(PCRE) $(JANSSON) -lm -Wl,--gc-sections

$(BUILD)/include/%.h: include/%.h
	@install -D -m 644 $< $@

$(BUILD)/bin/jfrconv: | $(CONVERTER)
	@ln -sfr $(CONVERTER) $@

$(BUILD)/lib/libasyncProfiler.so: | $(LIBRARY)
	@ln -sfr $(LIBRARY) $@

$(BUILD)/bin/asprof: | $(PROGRAM)
	@ln -sfr $(PROGRAM) $@

$(BUILD)/obj/%.o: src/%.c | prerequisites
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -c -o $@ $<

$(BUILD)/obj/converter/%.o: converter/%.c | prerequisites
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -c -o $@ $<

HOLDERS_OF_CLASSES := $(patsubst src/%.c,%,$(shell grep -rl --include='*.c' jvm/own_class.h src))
$(foreach name,$(HOLDERS_OF_CLASSES),$(BUILD)/obj/$(name).o build/test/obj/src/$(name).o): $(OWN_CLASSES)/.built
$(OWN_CLASSES)/.built: $(shell find src -name '*.java') | prerequisites
	@rm -rf $(@D) && mkdir -p $(@D)
	@'$(JDK)/bin/javac' -source 8 -target 8 -Xlint:all,-options $(WERROR) -cp '$(ASM_JAR)' -d $(@D) $^
	@cd $(@D) && '$(JDK)/bin/jar' xf '$(abspath $(ASM_JAR))' org && rm -rf org/objectweb/asm/signature && \
		'$(JDK)/bin/jar' cfM rewriter.jar org sonde/Java/rewriter
	@touch $@

$(BUILD)/obj/format/page_files.o: $(PAGE_FILES)
# Debian files curl's headers under the machine's own CPU, but they serve any.
$(BUILD)/obj/cli/push/http.o: SOURCE_FLAGS += -idirafter /usr/include/$(shell uname -m)-linux-gnu

# The agent for targets on musl. musl-gcc hides the headers of the kernel and of other libraries, and leaves
# out the index of the CFI.
musl: | prerequisites
	@command -v $(MUSL_CC) >/dev/null || { echo "Missing: $(MUSL_CC), which Debian has in musl-tools" >&2; exit 1; }
	@$(MAKE) --no-print-directory -o prerequisites CC=$(MUSL_CC) BUILD=$(BUILD)/musl LIBRARY=$(MUSL_LIBRARY) \
		LDFLAGS='$(LDFLAGS) -Wl,--eh-frame-hdr,--build-id' \
		CPPFLAGS='-idirafter /usr/include -idirafter /usr/include/$(shell $(CC) -print-multiarch)' $(MUSL_LIBRARY)

prerequisites:
	@scripts/setup.sh --check build

demo:
	@scripts/setup.sh build
	@$(MAKE) --no-print-directory -s -j$$(nproc) all
	@scripts/demo.sh

docs: build/options.md
	cp $< docs/options.md

build/options.md: scripts/option_reference.c $(call objects,base perf options)
	@$(CC) $(SOURCE_FLAGS) $(WARNINGS) -o build/option_reference $^
	@build/option_reference >$@

clean:
	rm -rf build

include java/rules.mk packaging/rules.mk test/rules.mk
-include $(sort $(shell find build $(BUILD) -name '*.d' 2>/dev/null))
