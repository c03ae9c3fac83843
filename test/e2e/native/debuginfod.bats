#!/usr/bin/env bats
# Names for stripped programs from debuginfod's cache, and from Debian's server on the loopback interface.
# shellcheck disable=SC2154 # run sets stderr
# shellcheck disable=SC2030,SC2031 # each test has its own environment

load ../native
load ../control

unset http_proxy https_proxy HTTPS_PROXY all_proxy ALL_PROXY "${!DEBUGINFOD_@}"
export no_proxy='*'

NAMED=';main;be_child;in_child|;main;in_child'

# Leaves the program in ./stripped and its debug file in served/, and sets ID.
make_stripped() {
    mkdir served
    cc -g -O1 -D_GNU_SOURCE -Wl,--build-id -iquote "$ROOT/test" -o whole "$ROOT/test/native/family.c"
    objcopy --only-keep-debug whole served/family.debug
    strip -o stripped whole
    ID=$(readelf -n stripped | sed -n 's/.*Build ID: //p')
    touch go
}

# cache FOLDER FILE
cache() {
    install -D "$2" "$1/$ID/debuginfo"
}

serve() {
    need_installed debuginfod servers/usr/bin/debuginfod
    unshare --net true || skip "the server listens on every interface, and network namespaces need root"
    launch unshare --net /usr/bin/python3 -c '
import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
os.execv(sys.argv[1], sys.argv[1:])' "$INSTALLED" -vvv -p 8002 -d :memory: -F served
    SERVER=$PID
    mv target.out server.out
    await "the scan" grep -q "recorded buildid=$ID" server.out
    await "the server" grep -q 'started http server' server.out
    run_under nsenter --net --target "$SERVER" env DEBUGINFOD_URLS=http://127.0.0.1:8002 "DEBUGINFOD_CACHE_PATH=$PWD/cache"
}

@test "each of the cache's places names a stripped program, launched or from outside" {
    make_stripped
    export HOME=$PWD/home
    unset XDG_CACHE_HOME
    launched -- ./stripped late 30
    expect_no_stack out.collapsed ';in_child'
    cache home/.cache/debuginfod_client served/family.debug
    launched -- ./stripped late 30
    expect_stack out.collapsed "$NAMED"
    mv home/.cache caches
    start_cued ./stripped late 30
    XDG_CACHE_HOME=$PWD/caches from_outside
    expect_stack out.collapsed "$NAMED"
    mv caches/debuginfod_client chosen
    DEBUGINFOD_CACHE_PATH=$PWD/chosen launched --lines -- ./stripped late 30
    expect_stack out.collapsed ';in_child:[0-9]+'
    mv chosen home/.debuginfod_client_cache
    launched -- ./stripped late 30
    expect_stack out.collapsed "$NAMED"
}

@test "a cached file of another build gives no names" {
    make_stripped
    cache cache "$NATIVE/shapes"
    DEBUGINFOD_CACHE_PATH=$PWD/cache launched -- ./stripped late 30
    expect_stack out.collapsed ';stripped\+0x[0-9a-f]+;stripped\+0x[0-9a-f]+[; ]'
    expect_no_stack out.collapsed ';(main|in_[a-z]+)[; ]'
}

@test "only --debuginfod downloads, and the next run has the file in the cache" {
    make_stripped
    serve
    launched -- ./stripped late 30
    expect_no_stack out.collapsed ';in_child'
    expect_no_stack server.out 'GET /buildid'
    launched --debuginfod -- ./stripped late 30
    expect_stack out.collapsed "$NAMED"
    expect_equal "$(grep -c "GET /buildid/$ID/debuginfo" server.out)" 1
    launched -- ./stripped late 30
    expect_stack out.collapsed "$NAMED"
    rm -r cache
    start_cued ./stripped late 30
    from_outside --debuginfod --lines
    expect_stack out.collapsed ';in_child:[0-9]+'
}

@test "a file that the server lacks, or a server that is gone, costs only the names" {
    make_stripped
    serve
    strip -o unknown "$NATIVE/shapes"
    launched --debuginfod -- ./unknown leaf 30
    expect_text out.txt '^The debug file of unknown was not downloaded: No server has it'
    exec {network}<"/proc/$SERVER/ns/net"
    WRAPPER=(nsenter "--net=/proc/self/fd/$network" "${WRAPPER[@]:4}")
    end_process "$SERVER"
    launched --debuginfod -- ./stripped late 30
    expect_text out.txt 'was not downloaded: Connection refused'
    expect_stack out.collapsed ';stripped\+0x'
}

@test "--debuginfod without a server's address is refused" {
    refused '^--debuginfod needs the address of a server in DEBUGINFOD_URLS' --debuginfod -- touch ran
    [[ ! -e ran ]]
}
