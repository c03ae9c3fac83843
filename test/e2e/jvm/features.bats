#!/usr/bin/env bats
# The frames that features add, and those that are there only with mixed.

load ../sampling
load ../formats

@test "dispatch stubs have their names, and vtable adds the receiver, JDK 8, 11, 17, 21, 25+" {
    profile features=vtable,interval=200us Dispatch
    expect_stack out.collapsed 'Dispatch.byClass;vtable stub;java.lang.(Integer|Long|Double)_.i. '
    expect_stack out.collapsed 'Dispatch.byInterface;itable stub;java.util.(ArrayList|HashSet|LinkedList)_.i. '
    expect_no_stack out.collapsed 'vtable chunks|byClass;itable|byInterface;vtable|byClass;vtable stub;[^j]'
}

@test "the JVM's frames between two Java frames come only with mixed, JDK 8, 25+" {
    profile '' Dispatch
    expect_stack out.collapsed '^Dispatch.main;Dispatch.Slow.<clinit>;Stopped.spin'
    expect_no_stack out.collapsed 'table stub;java'
    profile features=mixed Dispatch
    expect_stack out.collapsed 'Dispatch.main;.*JavaCalls::call.*;Dispatch.Slow.<clinit>;Stopped.spin'
}

@test "comptask names the method being compiled, and pcaddr the address, JDK 8, 17" {
    profile features=comptask+pcaddr,interval=200us Dispatch
    expect_stack out.collapsed ';C2Compiler::compile_method;Dispatch.by(Class|Interface);Compile::'
    expect_stack out.collapsed ';Compiler::compile_method;java/[^;]+;'
    expect_callers 100 Dispatch.main ';0x[0-9a-f]+[; ]'
}

@test "stats tells the cost of walks, and agct and jnienv only warn" {
    profile features=stats+agct+jnienv Dispatch
    expect_text target.out 'Collected [0-9]+ stacks, avg time = [0-9]+ ns'
    expect_text target.out 'WARN.*agct and jnienv have no effect'
    expect_stack out.collapsed Dispatch.byClass
}

@test "record-cpu is a root frame for other readers of JFR, and a label for ours, JDK 17" {
    run_agent record-cpu,file=out.jfr Dispatch
    "$JDK/bin/jfr" print --stack-depth 99 --events jdk.ExecutionSample out.jfr >printed
    expect_equal "$(grep -cE '^ +\.CPU-[0-9]+\(\)' printed)" "$(jfr_count out.jfr jdk.ExecutionSample)"
    to_collapsed out.jfr
    expect_stack out.collapsed '^.?CPU-[0-9]+.?;Dispatch.main'
    expect_no_stack out.collapsed 'CPU-.*CPU-'
}
