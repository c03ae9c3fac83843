#!/usr/bin/env bats
# Tracing beside Flight Recorder, whose stacks of old objects can outlive a rewritten method.

load ../java

@test "no class is rewritten under a recorder that would then damage the JVM, JDK 11, 17" {
    local forbids=false
    ((RELEASE > 14)) || forbids=true
    run_java -Djava.io.tmpdir=. --add-opens=java.base/java.lang=ALL-UNNAMED Recorded "$forbids"
}
