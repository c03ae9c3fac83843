#!/usr/bin/env bash
# Lays out a build under a prefix. Nothing in it names the prefix, so it can be moved.
#   install.sh BUILD PREFIX
#   install.sh --remove PREFIX
set -euo pipefail
umask 022
build=$1 prefix=$2
programs=(sonde sonde-convert)
links=(bin/asprof:sonde bin/jfrconv:sonde-convert lib/libasyncProfiler.so:libsonde.so
    share/java/async-profiler.jar:sonde.jar share/bash-completion/completions/sonde-convert:sonde)

if [[ $build == --remove ]]; then
    cd "$prefix"
    for link in "${links[@]}"; do [[ $(readlink "${link%:*}") != "${link#*:}" ]] || rm "${link%:*}"; done
    rm -rf bin/sonde{,-convert} lib/{,musl/}libsonde.so lib/pkgconfig/sonde.pc include/{sonde,asprof}.h share/java/sonde.jar \
        share/man/man1/sonde{,-convert}.1 share/bash-completion/completions/sonde share/doc/sonde
    exit
fi

# put MODE PATH: from standard input. The file is a new one, since a running JVM may have the old one mapped.
put() {
    install -D -m "$1" /dev/stdin "$prefix/$2"
}

version=$("$build/bin/sonde-convert" --version)
version=${version##* }
for program in "${programs[@]}"; do
    put 755 "bin/$program" <"$build/bin/$program"
    "$build/bin/$program" --help | awk -v name="$program" -v version="$version" -f packaging/manual.awk |
        put 644 "share/man/man1/$program.1"
done
for file in "$build"/lib/{,musl/}libsonde.so "$build"/include/*.h; do
    [[ $file == */musl/* && ! -e $file ]] || put 644 "${file#"$build"/}" <"$file"
done
put 644 share/java/sonde.jar <"$build/jar/sonde.jar"
sed "s/@VERSION@/$version/" packaging/sonde.pc | put 644 lib/pkgconfig/sonde.pc
put 644 share/bash-completion/completions/sonde <packaging/completion.bash
for file in LICENSE README.md docs/*; do put 644 "share/doc/sonde/$file" <"$file"; done
packaging/licences.sh | put 644 share/doc/sonde/THIRD-PARTY
for link in "${links[@]}"; do ln -sfn "${link#*:}" "$prefix/${link%:*}"; done
