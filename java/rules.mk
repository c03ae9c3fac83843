# The jar, with the library inside. Included by the Makefile.

JAR := $(BUILD)/jar/sonde.jar
POM := $(BUILD)/jar/sonde.pom
JAR_VERSION := $(shell sed -n 's/.*SONDE_VERSION "\(.*\)"/\1/p' src/base/version.h)
# More libraries for the jar, as in linux-arm64=build/aarch64/lib/libsonde.so
JAR_LIBRARIES :=
EMBEDDED := linux-$(if $(filter aarch64,$(CPU)),arm64,x64)=$(LIBRARY) $(JAR_LIBRARIES)
MAVEN_REPO := $(HOME)/.m2/repository

.PHONY: jar maven-install
all: jar
jar: $(JAR) $(POM) $(BUILD)/jar/async-profiler.jar

$(BUILD)/java/.built: $(shell find java -name '*.java') | prerequisites
	@rm -rf $(@D) && mkdir -p $(@D)/classes
	@echo "JAVAC java"
	@'$(JDK)/bin/javac' -source 8 -target 8 -Xlint:all,-options $(WERROR) -d $(@D)/classes $^
	@touch $@

$(JAR): $(BUILD)/java/.built java/manifest.mf LICENSE $(foreach each,$(EMBEDDED),$(lastword $(subst =, ,$(each))))
	@rm -rf $(<D)/files && mkdir -p $(@D)
	@echo "JAR $@"
	@install -D -m 644 LICENSE $(<D)/files/META-INF/LICENSE
	@for each in $(EMBEDDED); do install -D "$${each#*=}" "$(<D)/files/$${each%%=*}/libasyncProfiler.so" || exit; done
	@'$(JDK)/bin/jar' cfm $@ java/manifest.mf -C $(<D)/classes . -C $(<D)/files .

$(POM): java/pom.xml src/base/version.h
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(JAR_VERSION)/' $< >$@

$(BUILD)/jar/async-profiler.jar: | $(JAR)
	@ln -sfr $(JAR) $@

# A local repository is a folder, so this needs no Maven and no network.
maven-install: $(JAR) $(POM)
	@for type in jar pom; do install -v -D -m 644 $(BUILD)/jar/sonde.$$type \
		'$(MAVEN_REPO)/sonde/sonde/$(JAR_VERSION)/sonde-$(JAR_VERSION).'$$type || exit; done
