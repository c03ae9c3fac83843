#!/usr/bin/env bats
# Every kind of frame has its right name and its right place.

load ../sampling

@test "attach shows Digest's methods, also on the page, JDK 8, 17, 26+" {
    start_java Digest
    "$SONDE" start -e cpu -i 1ms "$PID"
    await "samples in all three methods" has_all_steps
    "$SONDE" stop -f out.html "$PID"
    expect_callers 99 'Digest\.step' '^Digest\.main;Digest\.step(Read|Shuffle|Hash)[; ]'
    run -0 node "$ROOT/test/page/inspect.js" out.html --search '^Digest\.stepRead$'
    [[ $output == *'hover: "Digest.stepRead"'* ]]
}

has_all_steps() {
    "$SONDE" dump -f out.collapsed "$PID" 2>/dev/null &&
        (($(samples out.collapsed '^Digest\.main;Digest\.stepHash ') > 50)) &&
        (($(samples out.collapsed '^Digest\.main;Digest\.stepShuffle ') > 50)) &&
        grep -q '^Digest\.main;Digest\.stepRead;java/io/FileInputStream' out.collapsed
}

line_of() {
    grep -n "// $1\$" "$ROOT/test/targets/Tiers.java" | cut -d : -f 1
}

# expect_tiers MIDDLE LEAF FLAGS...: the two methods' marks when the JVM runs with these flags.
expect_tiers() {
    profile ann,lines -Xbatch -XX:CompileCommand=dontinline,Tiers::middle "${@:3}" Tiers
    local callers middle leaf
    callers="^Tiers\.main:$(line_of 'calls outer')_\[.\];Tiers\.outer:$(line_of 'calls middle')_\[.\]"
    middle="Tiers\.middle:$(line_of 'calls leaf')_\[$1\]"
    leaf="Tiers\.leaf:$(line_of 'in leaf')_\[$2\]"
    # The method's entry and return have no line.
    expect_share 70 'Tiers\.leaf' "$callers;$middle;${leaf}[; ]"
    expect_share 20 'Tiers\.middle' 'Tiers\.leaf'
}

@test "interpreted, C1, C2 and inlined frames have their marks and lines, JDK 8+" {
    expect_tiers 0 0 -Xint
    expect_tiers 1 1 -XX:TieredStopAtLevel=1 -XX:CompileCommand=dontinline,Tiers::leaf
    expect_tiers j j -XX:-TieredCompilation -XX:CompileCommand=dontinline,Tiers::leaf
    expect_tiers j i -XX:-TieredCompilation
}

# With AVX-512, C2 inlines a part of each copy, and then records no call site for the stub.
@test "an intrinsic stub is above its true caller, JDK 8+" {
    profile '' -Xbatch -XX:-TieredCompilation -XX:CompileThreshold=1000 -XX:+IgnoreUnrecognizedVMOptions \
        -XX:+UnlockDiagnosticVMOptions -XX:ArrayOperationPartialInlineSize=0 Intrinsics
    expect_callers 90 'Intrinsics\..*byte_disjoint_arraycopy' '^Intrinsics\.main;Intrinsics\.copy;[a-z_]*arraycopy'
    expect_callers 95 'updateBytesCRC32' '^Intrinsics\.main;Intrinsics\.checksum;java/util/zip/CRC32\.update'
    expect_callers 95 ';multiplyToLen' '^Intrinsics\.main;Intrinsics\.multiply;java/math/BigInteger\.multiply;'
    expect_callers 95 'sha256_implCompress|SHA2\.implCompress' '^Intrinsics\.main;Intrinsics\.digest;java/security/'
    expect_callers 95 'encryptAESCrypt|CipherBlockChaining\.implEncrypt' '^Intrinsics\.main;Intrinsics\.encrypt;javax/crypto/Cipher\.update;'
}

NATIVE_CALLS='JniFrames\.descend;Java_JniFrames_descend;plain_middle;shapes::Mill<long>::grind[; ]'

@test "Java, JNI without frame pointers, the JVM and Java again are one stack, JDK 8+" {
    profile '' JniFrames
    local upcall='JniFrames\.callBack;Java_JniFrames_callBack;call_java;(JNIEnv_::CallStaticLongMethod;)?'
    expect_share 100 'grind' "^JniFrames\.main;(${upcall}JniFrames\.calledBack;)?$NATIVE_CALLS"
    expect_share 40 'grind' 'calledBack'
    expect_share 40 'grind' '^JniFrames\.main;JniFrames\.descend'
}

@test "sig and lib add C++ parameters and the library" {
    profile sig,lib JniFrames
    # shellcheck disable=SC2016 # the backquote is part of the name
    expect_share 100 'grind' 'JniFrames\.descend\(I\)J;.*;libjniframes\.so`shapes::Mill<long>::grind\(int, char const\*\)'
}

@test "a library deleted after loading keeps its exported names and its callers" {
    cp "$LIBRARIES/libjniframes.so" libdeleted.so
    profile '' JniFrames libdeleted.so
    [[ ! -e libdeleted.so ]]
    expect_callers 95 'JniFrames\.descend' '^JniFrames\.main;.*;Java_JniFrames_descend;[^;]+;shapes::Mill<long>::grind'
}

@test "libmanagement, loaded during the run, has names, JDK 8, 21" {
    profile '' LateManagement
    expect_share 80 'MemoryPoolImpl\.getUsage0;' '^LateManagement\.main;.*;Java_sun_management_MemoryPoolImpl_getUsage0[; ]'
}

# The C library names its two frames only if its debug symbols are installed.
@test "the JVM's own threads unwind to their start, JDK 8, 17, 26+" {
    profile '' -XX:+UseSerialGC -Xmx32m Garbage
    expect_callers 95 'VMThread::(run|loop|inner_execute|evaluate_operation)' \
        '^([^;]*clone[^;]*;start_thread;|(libc\.so[^;]*;){2})(thread_native_entry|java_start);.*VMThread::run;'
}

@test "kernel frames are above the Java frames that made the call" {
    need_perf
    [[ $(head -c 16 /proc/kallsyms) =~ [1-9a-f] ]] || skip "kernel.kptr_restrict hides the kernel's symbols"
    profile '' Phases
    expect_share 70 'Phases\.kernel' '^Phases\.main;Phases\.kernel;java/io/FileInputStream\.read;.*read;.*vfs_read_\[k\];'
    expect_no_stack out.collapsed '_\[k\];.*[^]] [0-9]+$'
}

@test "cstack=no leaves only Java frames" {
    profile cstack=no JniFrames
    expect_callers 99 'JniFrames\.descend' '^JniFrames\.main;(JniFrames\.callBack;JniFrames\.calledBack;)?JniFrames\.descend '
    expect_no_stack out.collapsed '_\[k\]|grind'
}

@test "cstack=fp keeps the leaf and the Java frames of code without frame pointers" {
    profile cstack=fp JniFrames
    expect_share 100 'grind' '^JniFrames\.main;.*JniFrames\.descend;.*grind[; ]'
    expect_share 80 'JniFrames\.descend' 'grind'
}

@test "cstack=vmx goes on below main" {
    profile cstack=vmx JniFrames
    expect_share 100 'grind' "start_thread;.*JavaCalls::call_helper;(call_stub;)?JniFrames\.main;.*$NATIVE_CALLS"
}

# expect_depth FRAMES REGEX: of every stack that matches.
expect_depth() {
    expect_stack out.collapsed "$2"
    grep -E -- "$2" out.collapsed | awk -F ';' -v frames="$1" '
        NF != frames { print NF " frames: " substr($0, 1, 200) " ... " substr($0, length($0) - 100); wrong = 1 }
        END { exit wrong }'
}

@test "a deep stack has every frame, and norm names its lambda, JDK 8, 21, 26+" {
    profile norm,cstack=no -XX:CompileCommand=dontinline,Budget::burn Recursion 1000
    # shellcheck disable=SC2016 # the dollars are part of the names
    expect_callers 98 'Recursion\.down;Budget' '^Recursion\.main;Recursion\$\$Lambda(\$[0-9]+)?\.getAsLong;Recursion\.lambda\$main\$0;Recursion\.down;'
    expect_depth 1004 '^Recursion\.main;.*down;Budget\.burn '
}

@test "jstackdepth cuts deeper stacks only, and marks them" {
    profile jstackdepth=50,cstack=no Recursion 100
    expect_share 100 'down;Budget\.burn' '^\[truncated\];Recursion\.down;'
    expect_depth 51 'truncated.*down'
    profile jstackdepth=50/10,cstack=no Recursion 100
    expect_depth 11 'truncated.*down'
    profile jstackdepth=50/10,cstack=no Recursion 46
    expect_depth 50 '^Recursion\.main;.*down;Budget\.burn '
}

@test "a resumed virtual thread reaches its root or is marked as cut, JDK 21+" {
    profile '' VirtualThreads
    expect_callers 99 'VirtualThreads\.resumed' 'VirtualThreads\.root;(VirtualThreads\.down;){200}VirtualThreads\.resumed'
    expect_share 100 'VirtualThreads\.resumed' '^\[break_|VirtualThreads\.root;'
    expect_no_stack out.collapsed 'enterSpecial;VirtualThreads\.resumed'
}

@test "unloaded classes keep their names when others take their place, JDK 8+" {
    profile '' -XX:+UseSerialGC -Xmx32m Unloading 20 30
    expect_between 19 "$(fact unloaded)" 1000 "the number of unloaded classes"
    local number
    for number in $(seq -f %05g 20); do
        expect_stack out.collapsed "Shape$number\.run;Unloading.Shape$number\.spin${number}[; ]"
    done
    expect_no_stack out.collapsed 'even;.*Shape[0-9]*[13579]\.|odd;.*Shape[0-9]*[02468]\.'
}
