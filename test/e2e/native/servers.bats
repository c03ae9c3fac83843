#!/usr/bin/env bats
# Debian's PostgreSQL and nginx under load, on the loopback interface.
# shellcheck disable=SC2154 # run sets stderr

load ../native
load ../control

# A killed first process would leave its workers behind.
teardown() {
    local pid
    [[ -z ${SERVER:-} ]] || { kill -QUIT "$SERVER" && wait "$SERVER"; } || true
    for pid in "${STARTED[@]}"; do end_process "$pid"; done
}

@test "PostgreSQL's postmaster brings the backends that pgbench starts" {
    need_outside
    need_installed PostgreSQL 'servers/usr/lib/postgresql/*/bin/pgbench'
    local bin=${INSTALLED%/*} as_user=() port
    if ((EUID == 0)); then
        as_user=(unshare --map-user=65534 --map-group=65534)
        "${as_user[@]}" true || skip "PostgreSQL refuses root, and user namespaces are forbidden here"
    fi
    port=$(free_port)
    "${as_user[@]}" "$bin/initdb" --no-sync --no-locale -A trust -U bench data >initdb.out
    launch "${as_user[@]}" "$bin/postgres" -D data -h 127.0.0.1 -p "$port" -k '' -F -c jit=off
    SERVER=$PID
    await "the server" grep -q 'ready to accept' target.out
    local bench=("$bin/pgbench" -h 127.0.0.1 -p "$port" -U bench)
    "${bench[@]}" -i -q postgres 2>init.out
    begin_collecting -i 2ms -f out.collapsed
    "${bench[@]}" -S -c 4 -t 2500 postgres >bench.out
    kill -TERM "$CLI"
    expect_exit 0 "$CLI"
    expect_text bench.out 'processed: 10000/10000'
    expect_text cli.err '^0 lost'
    expect_between 4 "$(grep ';PostgresMain;' out.collapsed | cut -d';' -f1 | sort -u | wc -l)" 5 "the number of backends"
    expect_share 85 . '^.postgres pid=[0-9]+.;_start;.*;PostmasterMain;.*;PostgresMain;'
    expect_callers 99 ';PostgresMain' "$FROM_START"
}

@test "nginx's master points to its workers, and --children samples them" {
    need_outside
    need_installed nginx servers/usr/sbin/nginx
    local port
    port=$(free_port)
    cat >nginx.conf <<END
daemon off; worker_processes 2; pid nginx.pid; error_log stderr; events {}
http {
    access_log off; keepalive_requests 1000000;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    server { listen 127.0.0.1:$port; return 200 ok; }
}
END
    launch "$INSTALLED" -p "$PWD" -c nginx.conf -e stderr
    SERVER=$PID
    await "the server" is_listening "$port"
    await "its workers" grep -q '[0-9] [0-9]' "/proc/$SERVER/task/$SERVER/children"
    /usr/bin/python3 -c '
import socket, sys
while True:
    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as server:
        server.sendall(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n" * 200 + b"GET / HTTP/1.0\r\n\r\n")
        while server.recv(65536): pass' "$port" 2>load.out 3>&- &
    STARTED+=($!)
    sonde -d 700ms -f out.collapsed "$SERVER"
    expect_match "$stderr" 'Add --children'
    sonde -d 700ms -i 1ms --children -f out.collapsed "$SERVER"
    expect_between 20 "$(samples out.collapsed)" 1e9 "the number of samples"
    expect_callers 98 . '^.nginx pid=[0-9]+.;_start;.*;ngx_master_process_cycle;.*;ngx_spawn_process;'
    expect_stack out.collapsed ';ngx_http_core_run_phases;'
}
