# The programs that the end-to-end tests profile. One build for JDK 8 serves every JDK.

TARGET_PROGRAMS := build/test/classes/.built

build/test/classes/.built: $(wildcard test/targets/*.java)
	@rm -rf $(@D) && mkdir -p $(@D)
	@'$(JDK)/bin/javac' -source 8 -target 8 -Xlint:all,-options $(WERROR) -encoding UTF-8 -d $(@D) $^
	@touch $@
