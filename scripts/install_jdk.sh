#!/usr/bin/env bash
# Installs one JDK into a folder, unless it is there. Its home is then FOLDER/lib/jvm, or FOLDER itself for JDK 8.
#   install_jdk.sh conda VERSION FOLDER   conda-forge's, as in 21 or 21.0.2
#   install_jdk.sh SUITE RELEASE FOLDER   that of a Debian suite, such as sid
set -euo pipefail

source=$1 version=$2 folder=$(realpath -m "$3")

# The JDK needs the suite's newer C library, so that is unpacked too, and the JDK's programs are patched to use it.
from_debian() {
    local architecture libraries home file
    architecture=$(dpkg --print-architecture)
    libraries=$folder/usr/lib/$(uname -m)-linux-gnu
    home=$folder/usr/lib/jvm/java-$version-openjdk-$architecture
    "$(dirname "$0")/debian.sh" "$source" "$architecture" "$folder" "openjdk-$version"-j{re,dk}-headless \
        libc6 libstdc++6 libgcc-s1 zlib1g
    for file in "$home"/bin/* "$home/lib/jspawnhelper"; do
        patchelf --set-interpreter "$libraries"/ld-linux-*.so.? "$file"
        patchelf --force-rpath --set-rpath "\$ORIGIN/../lib:$libraries" "$file"
    done
    mkdir -p "$folder/lib"
    ln -sr "$home" "$folder/lib/jvm"
}

[[ -x $folder/bin/javac || -x $folder/lib/jvm/bin/javac ]] && exit
echo "Installing JDK $version into $folder"
if [[ $source == conda ]]; then
    micromamba create -q -y -p "$folder" -c conda-forge --no-deps "openjdk=$version" >/dev/null
else
    from_debian
fi
