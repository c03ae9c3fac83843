#!/usr/bin/env bats
# Every engine under every collector, with and without compact headers, which JDK 27 turns on by default.

load ../sampling

IN_TASK='\[deep virtual\];.*DeepVirtual\.task;(DeepVirtual\.down;){300}DeepVirtual'

every_engine() {
    local headers
    for headers in + -; do
        local flags=("-XX:+Use$1" "-XX:${headers}UseCompactObjectHeaders" -Xmx256m)
        run_agent event=cpu,interval=1ms,wall=5ms,alloc=256k,lock,holders,threads,file=out.collapsed "${flags[@]}" DeepVirtual 1000
        expect_callers 99 '^\[cpu\].*DeepVirtual\.compute' "^\[cpu\];$IN_TASK\.compute"
        expect_callers 99 '^\[alloc\].*DeepVirtual\.allocate' "^\[alloc\];$IN_TASK\.allocate;byte\[\]"
        expect_stack out.collapsed '^\[lock\];\[deep virtual\];\[held by main tid=[0-9]+\];.*DeepVirtual\.contend;.*(Object|NonfairSync)'
        expect_stack out.collapsed "^\[wall\];$IN_TASK\.contend"
        run_agent event=alloc,alloc=64k,live,total,file=out.collapsed "${flags[@]}" Leak gc
        expect_share 95 'Leak\.main' 'Leak\.leak;long\[\]'
    done
}

@test "every engine works under Serial, JDK 26+" { every_engine SerialGC; }
@test "every engine works under Parallel, JDK 26+" { every_engine ParallelGC; }
@test "every engine works under G1, JDK 26+" { every_engine G1GC; }
@test "every engine works under ZGC, JDK 26+" { every_engine ZGC; }
@test "every engine works under Shenandoah, JDK 26+" { every_engine ShenandoahGC; }

@test "the JVM exits though its collector has stopped and its heap is full, JDK 21, 25" {
    use_jdk
    for collector in Z Z Z Shenandoah; do
        "$JAVA" "-XX:+Use${collector}GC" -version || continue
        timeout -s KILL 60 "$JAVA" -Xmx16m "-XX:+Use${collector}GC" -XX:-UseTLAB -cp "$CLASSES" \
            "-agentpath:$AGENT=start,alloc,live,threads,file=out.txt" FullAtExit
        expect_text out.txt '^live: '
        expect_no_stack out.txt 'could not be asked'
    done
}
