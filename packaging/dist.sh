#!/usr/bin/env bash
# Packs a build as a tarball and as a Debian package.
#   dist.sh BUILD FOLDER NAME VERSION
set -euo pipefail
umask 022
build=$1 folder=$2 name=$3 version=$4
stage=$build/stage
rm -rf "$stage"
mkdir -p "$folder" "$stage/deb/DEBIAN"

packaging/install.sh "$build" "$stage/$name"
cp -a "$stage/$name" "$stage/deb/usr"

# The top of the tarball is like that of async-profiler's.
install profiler.sh "$stage/$name"
ln -s share/java/sonde.jar "$stage/$name/async-profiler.jar"
ln -s share/doc/sonde/{LICENSE,README.md,THIRD-PARTY,docs} "$stage/$name"
tar -C "$stage" --owner=0 --group=0 --sort=name -czf "$folder/$name.tar.gz" "$name"
echo "Wrote $folder/$name.tar.gz"

architecture=$(dpkg --print-architecture)
gzip -9n "$stage"/deb/usr/share/man/man1/*
cat "$stage"/deb/usr/share/doc/sonde/{LICENSE,THIRD-PARTY} >"$stage/deb/usr/share/doc/sonde/copyright"
sed "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@SIZE@/$(du -sk "$stage/deb/usr" | cut -f 1)/" \
    packaging/debian.control >"$stage/deb/DEBIAN/control"
dpkg-deb --root-owner-group -Zgzip --build "$stage/deb" "$folder/sonde_${version}_$architecture.deb" >/dev/null
echo "Wrote $folder/sonde_${version}_$architecture.deb"
