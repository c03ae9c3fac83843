#!/usr/bin/env bash
# Prints the notices of the libraries that are linked in, from the headers of the versions that the build found.
set -euo pipefail

# notice TITLE HEADER: its first comment that has a copyright.
notice() {
    local path
    path=$("${CC:-cc}" -M -DPCRE2_CODE_UNIT_WIDTH=8 -include "$2" -x c /dev/null | grep -o "/[^ ]*/$2" | sed -n 1p)
    printf '\n== %s\n\n' "$1"
    awk '{ text = text $0 "\n" } /Copyright/ { found = 1 } /\*\// { if (found) { printf "%s", text; exit } text = "" }
        END { exit !found }' "$path"
}

echo "sonde's programs and library contain this software of others."
notice "xxHash (BSD-2-Clause)" xxhash.h
notice "zlib (Zlib)" zlib.h
notice "MiniZip (Zlib)" minizip/unzip.h
notice "PCRE2 (BSD-3-Clause), in sonde-convert only" pcre2.h
notice "Jansson (MIT), in sonde-convert only" jansson.h
cat <<'END'

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in
all copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN
THE SOFTWARE.

== ASM (BSD-3-Clause)

Copyright (c) 2000-2018 INRIA, France Telecom; 2004-2011 Eugene Kuleshov

Redistribution and use in source and binary forms, with or without
modification, are permitted provided that the following conditions
are met:
1. Redistributions of source code must retain the above copyright
   notice, this list of conditions and the following disclaimer.
2. Redistributions in binary form must reproduce the above copyright
   notice, this list of conditions and the following disclaimer in the
   documentation and/or other materials provided with the distribution.
3. Neither the name of the copyright holders nor the names of its
   contributors may be used to endorse or promote products derived from
   this software without specific prior written permission.

THIS SOFTWARE IS PROVIDED BY THE COPYRIGHT HOLDERS AND CONTRIBUTORS "AS IS"
AND ANY EXPRESS OR IMPLIED WARRANTIES, INCLUDING, BUT NOT LIMITED TO, THE
IMPLIED WARRANTIES OF MERCHANTABILITY AND FITNESS FOR A PARTICULAR PURPOSE
ARE DISCLAIMED. IN NO EVENT SHALL THE COPYRIGHT OWNER OR CONTRIBUTORS BE
LIABLE FOR ANY DIRECT, INDIRECT, INCIDENTAL, SPECIAL, EXEMPLARY, OR
CONSEQUENTIAL DAMAGES (INCLUDING, BUT NOT LIMITED TO, PROCUREMENT OF
SUBSTITUTE GOODS OR SERVICES; LOSS OF USE, DATA, OR PROFITS; OR BUSINESS
INTERRUPTION) HOWEVER CAUSED AND ON ANY THEORY OF LIABILITY, WHETHER IN
CONTRACT, STRICT LIABILITY, OR TORT (INCLUDING NEGLIGENCE OR OTHERWISE)
ARISING IN ANY WAY OUT OF THE USE OF THIS SOFTWARE, EVEN IF ADVISED OF
THE POSSIBILITY OF SUCH DAMAGE.

== liblzma, from XZ Utils

It is in the public domain, and from version 5.6 under the BSD Zero Clause licence. Neither asks for a notice.

== The C++ demangler and the support routines of GCC

Copyright (C) Free Software Foundation, Inc. They are under the GNU General Public License with GCC's exceptions for
linking, which put no conditions on a program that they are linked into.
END
