# Bytecode tools for the tests, and a copy of H2 that every JDK can run.

ASM := /usr/share/java/asm.jar:/usr/share/java/asm-tree.jar
H2_JAR := build/test/h2.jar

build/test/tools/.built: $(wildcard test/tools/*.java)
	@mkdir -p $(@D)
	@'$(JDK)/bin/javac' -source 8 -target 8 -Xlint:all,-options,-path $(WERROR) -cp $(ASM) -d $(@D) $^
	@touch $@

$(H2_JAR): build/test/tools/.built
	@'$(JDK)/bin/java' -cp $(ASM):$(<D) LowerToJava8 /usr/share/java/h2.jar $@
