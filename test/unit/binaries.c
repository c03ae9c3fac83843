#include "unit/binaries.h"

#include "base/proc.h"
#include "base/text.h"
#include "native/mapped_file.h"

#include <fcntl.h>
#include <limits.h>

const char *fixture_path(const char *name) {
    static char path[PATH_MAX];
    const char *beside = plugin_path("");
    snprintf(path, sizeof path, "%.*sfixtures/%s", (int)(file_name_of(beside) - beside), beside, name);
    return path;
}

struct module foreign_module(const char *path, int root) {
    struct module module = {.low = FAR_AWAY,
                            .high = FAR_AWAY + (1 << 24),
                            .bias = FAR_AWAY,
                            .permanent = true,
                            .foreign = true,
                            .file = open(path, O_RDONLY),
                            .root = root};
    module.id =
        (struct binary_id){.head_hash = module_hash_head("", 0), .stamp = open_file_stamp(module.file)};
    module.path = module.real_path = store_name(store, path, strlen(path));
    struct elf_file file = elf_file_open(open(path, O_RDONLY));
    elf_build_id(&file, &module.id);
    elf_file_close(&file);
    return module;
}

uint64_t symbol_value(const char *path, const char *name) {
    shell("nm '%s' | grep ' %s$' >value", path, name);
    char *line = read_whole_file("value", NULL);
    const uint64_t value = strtoull(line, NULL, 16);
    free(line);
    return value;
}

void split_off_debug_file(bool link) {
    shell("objcopy --only-keep-debug --compress-debug-sections lib.so lib.debug && objcopy --strip-all %s "
          "lib.so",
          link ? "--add-gnu-debuglink=lib.debug" : "");
}

void file_by_build_id(void) {
    shell("to=root/usr/lib/debug/.build-id/$(readelf -n lib.so | sed -n 's|.*Build ID: "
          "\\(..\\)|\\1/|p').debug && "
          "mkdir -p ${to%%/*} && mv lib.debug $to");
}
