# make install and make dist. Included by the Makefile.

PREFIX ?= /usr/local
DIST := $(BUILD)/dist
DIST_NAME := sonde-$(JAR_VERSION)-linux-$(CPU)
DIST_EXTRAS := musl

.PHONY: install uninstall dist

install: all
	@CC='$(CC)' packaging/install.sh $(BUILD) '$(DESTDIR)$(PREFIX)'

uninstall:
	@packaging/install.sh --remove '$(DESTDIR)$(PREFIX)'

dist: $(DIST_EXTRAS)
	@scripts/setup.sh build dist
	@$(MAKE) --no-print-directory CC="$$(scripts/old_glibc.sh)/cc" BUILD=$(BUILD)/portable \
		LIBC_FLAGS='-include src/base/old_glibc.h' LDFLAGS='$(LDFLAGS) -lrt' all
	@! test -e $(MUSL_LIBRARY) || install -D $(MUSL_LIBRARY) $(BUILD)/portable/lib/musl/libsonde.so
	@packaging/dist.sh $(BUILD)/portable $(DIST) $(DIST_NAME) $(JAR_VERSION)
