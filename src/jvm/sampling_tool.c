/* As it hands out an environment, the JVM turns on notifications for every mount and unmount of a virtual
 * thread, which make a switch several times as slow. They cannot safely be turned off while such threads run,
 * so we keep them from being turned on. The next agent that asks for an environment gets them as usual. */
#include "jvm/sampling_tool.h"

#include "native/imports.h"
#include "native/symbols.h"

#include <dlfcn.h>
#include <pthread.h>

enum { FIRST_RELEASE = 21, SLOTS_IN_REACH = 8 };

/* Each is 0 if it was not found. */
static struct {
    bool were_sought;
    uintptr_t prologue_slot, prologue; /* of the VM operation that turns them on in a running JVM */
    uintptr_t flag_until_25;
} places;

static pthread_t requesting_thread;

static void find_in(const struct module *libjvm, const char *path) {
    const uintptr_t table = symbols_find_variable(libjvm, path, "_ZTV27VM_SetNotifyJvmtiEventsMode", 0),
                    work =
                        table ? symbols_find_function(libjvm, path, "_ZN27VM_SetNotifyJvmtiEventsMode4doitEv")
                              : 0;
    if (!work)
        return;
    places.prologue = symbols_find_function(libjvm, path, "_ZN12VM_Operation13doit_prologueEv");
    for (uintptr_t slot = table; slot < table + SLOTS_IN_REACH * sizeof slot; slot += sizeof slot)
        if (peek64(slot) == work && places.prologue && peek64(slot + sizeof slot) == places.prologue)
            places.prologue_slot = slot + sizeof slot;
    places.flag_until_25 = symbols_find_variable(
        libjvm, path, "_ZN27JvmtiVTMSTransitionDisabler25_VTMS_notify_jvmti_eventsE", sizeof(bool));
}

static void find_places(const void *in_libjvm) {
    Dl_info file = {.dli_fname = ""};
    dladdr(in_libjvm, &file);
    struct store *store = store_new(1 << 16);
    struct modules *modules = store ? modules_new(store) : NULL;
    char workspace[MODULE_HEAD_BYTES];
    const struct module *libjvm = modules ? modules_find(modules, (uintptr_t)in_libjvm, workspace) : NULL;
    if (libjvm)
        find_in(libjvm, file.dli_fname);
    places.were_sought = libjvm != NULL;
    modules_free(modules);
    store_free(store);
}

/* The thread that asks for an operation calls this first, and false cancels the operation. */
static bool runs_for_others(const void *operation) {
    (void)operation;
    return !pthread_equal(pthread_self(), requesting_thread);
}

static jvmtiEnv *new_while_running(const struct java *java, const jvmtiEventCallbacks *callbacks) {
    requesting_thread = pthread_self();
    pointer_redirect(places.prologue_slot, places.prologue, (uintptr_t)runs_for_others);
    jvmtiEnv *tool = java_new_tool(java, callbacks);
    pointer_redirect(places.prologue_slot, (uintptr_t)runs_for_others, places.prologue);
    return tool;
}

/* A JVM that has no threads yet turns them on directly, so we undo that. From JDK 26 on it also keeps a
 * count, so there we use the -XX flag that keeps them off. */
static jvmtiEnv *new_while_loading(const struct java *java, const struct layout *layout,
                                   const jvmtiEventCallbacks *callbacks) {
    bool *const setting = places.flag_until_25   ? (bool *)places.flag_until_25
                          : layout->release > 25 ? flag_address(layout, "DoJVMTIVirtualThreadTransitions")
                                                 : NULL;
    const bool before = setting && *setting;
    if (setting)
        *setting = false;
    jvmtiEnv *tool = java_new_tool(java, callbacks);
    if (setting)
        *setting = before;
    return tool;
}

jvmtiEnv *java_new_sampling_tool(const struct java *java, const jvmtiEventCallbacks *callbacks) {
    struct layout early;
    const struct layout *layout = hotspot_is_present(&java->vm) ? &java->vm.layout : &early;
    if ((layout == &early && !layout_read_library(&early, java->library)) ||
        layout->release < FIRST_RELEASE || !layout_is_known(layout))
        return java_new_tool(java, callbacks);
    peek_guard_acquire();
    if (!places.were_sought)
        find_places((const void *)(*java->machine)->GetEnv);
    jvmtiEnv *tool = !field_signed(0, layout->thread_count) ? new_while_loading(java, layout, callbacks)
                     : places.prologue_slot                 ? new_while_running(java, callbacks)
                                                            : java_new_tool(java, callbacks);
    peek_guard_release();
    return tool;
}
