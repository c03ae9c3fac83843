/* Where this JVM keeps what we read. Releases differ in which fields exist; nothing is assumed. */
#pragma once
#include "base/error.h"
#include "jvm/vmstructs.h"
#include "sigsafe/peek.h"

enum { JDK_OLDEST = 8, JDK_NEWEST = 25 };

/* X(member, type, field, need). A name may list alternatives, separated by spaces. */
#define LAYOUT_FIELDS(X)                                                                                     \
    X(thread_anchor, "JavaThread", "_anchor", REQUIRED)                                                      \
    X(thread_stack_base, "JavaThread", "_stack_base", REQUIRED)                                              \
    X(thread_stack_size, "JavaThread", "_stack_size", REQUIRED)                                              \
    X(thread_os_thread, "JavaThread", "_osthread", REQUIRED)                                                 \
    X(thread_deopt_frames, "JavaThread", "_vframe_array_head", REQUIRED)                                     \
    X(thread_state, "JavaThread", "_thread_state", REQUIRED)                                                 \
    X(thread_object, "JavaThread", "_threadObj", REQUIRED)                                                   \
    X(thread_mounted_object, "JavaThread", "_vthread", OPTIONAL)                                             \
    X(thread_pending_monitor, "JavaThread", "_current_pending_monitor", REQUIRED)                            \
    X(thread_owner_id, "JavaThread", "_monitor_owner_id", OPTIONAL)                                          \
    X(thread_lock_stack, "JavaThread", "_lock_stack", OPTIONAL)                                              \
    X(thread_allocated, "JavaThread", "_allocated_bytes", REQUIRED)                                          \
    X(thread_tlab, "JavaThread", "_tlab", REQUIRED)                                                          \
    X(thread_next, "JavaThread", "_next", OPTIONAL)                                                          \
    X(tlab_start, "ThreadLocalAllocBuffer", "_start", REQUIRED)                                              \
    X(tlab_top, "ThreadLocalAllocBuffer", "_top", REQUIRED)                                                  \
    X(threads, "Threads ThreadsSMRSupport", "_thread_list _java_thread_list", REQUIRED)                      \
    X(thread_count, "Threads", "_number_of_threads", REQUIRED)                                               \
    X(list_length, "ThreadsList", "_length", OPTIONAL)                                                       \
    X(list_threads, "ThreadsList", "_threads", OPTIONAL)                                                     \
    X(monitor_object, "ObjectMonitor", "_object", REQUIRED)                                                  \
    X(monitor_owner, "ObjectMonitor", "_owner", REQUIRED)                                                    \
    X(monitor_stack_locker, "ObjectMonitor", "_stack_locker", OPTIONAL)                                      \
    X(lock_stack_top, "LockStack", "_top", OPTIONAL)                                                         \
    X(lock_stack_base, "LockStack", "_base[0]", OPTIONAL)                                                    \
    X(os_thread_id, "OSThread", "_thread_id", REQUIRED)                                                      \
    X(anchor_sp, "JavaFrameAnchor", "_last_Java_sp", REQUIRED)                                               \
    X(anchor_pc, "JavaFrameAnchor", "_last_Java_pc", REQUIRED)                                               \
    X(anchor_fp, "JavaFrameAnchor", "_last_Java_fp", REQUIRED)                                               \
    X(call_wrapper_anchor, "JavaCallWrapper", "_anchor", REQUIRED)                                           \
    X(call_stub_return, "StubRoutines", "_call_stub_return_address", REQUIRED)                               \
    X(code_heaps, "CodeCache", "_heaps _heap", REQUIRED)                                                     \
    X(array_length, "GrowableArrayBase GenericGrowableArray", "_len", REQUIRED)                              \
    X(array_data, "GrowableArray<int>", "_data", REQUIRED)                                                   \
    X(heap_memory, "CodeHeap", "_memory", REQUIRED)                                                          \
    X(heap_segment_map, "CodeHeap", "_segmap", REQUIRED)                                                     \
    X(heap_segment_shift, "CodeHeap", "_log2_segment_size", REQUIRED)                                        \
    X(space_low, "VirtualSpace", "_low", REQUIRED)                                                           \
    X(space_high, "VirtualSpace", "_high", REQUIRED)                                                         \
    X(space_limit, "VirtualSpace", "_high_boundary", REQUIRED)                                               \
    X(block_used, "HeapBlock::Header", "_used", REQUIRED)                                                    \
    X(blob_name, "CodeBlob", "_name", REQUIRED)                                                              \
    X(blob_size, "CodeBlob", "_size", REQUIRED)                                                              \
    X(blob_code, "CodeBlob", "_code_begin _code_offset", REQUIRED)                                           \
    X(blob_frame_size, "CodeBlob", "_frame_size", REQUIRED)                                                  \
    X(blob_frame_complete, "CodeBlob", "_frame_complete_offset", REQUIRED)                                   \
    X(blob_data, "CodeBlob", "_data_offset", REQUIRED)                                                       \
    X(blob_mutable_data, "CodeBlob", "_mutable_data", OPTIONAL)                                              \
    X(blob_relocation_size, "CodeBlob", "_relocation_size", OPTIONAL)                                        \
    X(nmethod_method, "nmethod", "_method", REQUIRED)                                                        \
    X(nmethod_id, "nmethod", "_compile_id", REQUIRED)                                                        \
    X(nmethod_level, "nmethod", "_comp_level", REQUIRED)                                                     \
    X(nmethod_verified_entry, "nmethod", "_verified_entry_point _verified_entry_offset", REQUIRED)           \
    X(nmethod_immutable_data, "nmethod", "_immutable_data", OPTIONAL)                                        \
    X(nmethod_pcs, "nmethod", "_scopes_pcs_offset", REQUIRED)                                                \
    X(nmethod_pcs_end, "nmethod", "_dependencies_offset _scopes_data_offset", REQUIRED)                      \
    X(nmethod_scopes, "nmethod", "_scopes_data_begin _scopes_data_offset", REQUIRED)                         \
    X(nmethod_metadata, "nmethod", "_metadata_offset _mutable_data", REQUIRED)                               \
    X(nmethod_deopt, "nmethod", "_deopt_handler_begin _deopt_handler_offset _deoptimize_offset", REQUIRED)   \
    X(nmethod_deopt_mh, "nmethod", "_deopt_mh_handler_begin _deopt_mh_handler_offset _deoptimize_mh_offset", \
      REQUIRED)                                                                                              \
    X(nmethod_original_pc, "nmethod", "_orig_pc_offset", REQUIRED)                                           \
    X(pc_desc_pc, "PcDesc", "_pc_offset", REQUIRED)                                                          \
    X(pc_desc_scope, "PcDesc", "_scope_decode_offset", REQUIRED)                                             \
    X(interpreter_code, "AbstractInterpreter", "_code", REQUIRED)                                            \
    X(queue_buffer, "StubQueue", "_stub_buffer", REQUIRED)                                                   \
    X(queue_end, "StubQueue", "_queue_end", REQUIRED)                                                        \
    X(codelet_size, "InterpreterCodelet", "_size", REQUIRED)                                                 \
    X(codelet_description, "InterpreterCodelet", "_description", REQUIRED)                                   \
    X(method_constant_part, "Method", "_constMethod", REQUIRED)                                              \
    X(method_pool, "ConstMethod", "_constants", REQUIRED)                                                    \
    X(method_flags, "ConstMethod", "_flags._flags _flags", REQUIRED)                                         \
    X(method_code_size, "ConstMethod", "_code_size", REQUIRED)                                               \
    X(method_name_index, "ConstMethod", "_name_index", REQUIRED)                                             \
    X(method_signature_index, "ConstMethod", "_signature_index", REQUIRED)                                   \
    X(pool_holder, "ConstantPool", "_pool_holder", REQUIRED)                                                 \
    X(class_name, "Klass", "_name", REQUIRED)                                                                \
    X(class_parent, "Klass", "_super", REQUIRED)                                                             \
    X(class_child, "Klass", "_subklass", REQUIRED)                                                           \
    X(class_sibling, "Klass", "_next_sibling", REQUIRED)                                                     \
    X(class_shape, "Klass", "_layout_helper", REQUIRED)                                                      \
    X(class_pool, "InstanceKlass", "_constants", REQUIRED)                                                   \
    X(class_state, "InstanceKlass", "_init_state", REQUIRED)                                                 \
    X(class_fields, "InstanceKlass", "_fields _fieldinfo_stream", REQUIRED)                                  \
    X(class_field_count, "InstanceKlass", "_java_fields_count", OPTIONAL)                                    \
    X(byte_array_data, "Array<u1>", "_data", REQUIRED)                                                       \
    X(vm_symbols, "Symbol", "_vm_symbols[0]", OPTIONAL)                                                      \
    X(object_class, "oopDesc", "_metadata._klass", REQUIRED)                                                 \
    X(oop_base, "CompressedOops Universe", "_narrow_oop._base _base", REQUIRED)                              \
    X(oop_shift, "CompressedOops Universe", "_narrow_oop._shift _shift", REQUIRED)                           \
    X(class_base, "CompressedKlassPointers Universe", "_narrow_klass._base _base", REQUIRED)                 \
    X(class_shift, "CompressedKlassPointers Universe", "_narrow_klass._shift _shift", REQUIRED)              \
    X(java_heap, "Universe", "_collectedHeap", REQUIRED)                                                     \
    X(heap_collecting, "CollectedHeap", "_is_gc_active _is_stw_gc_active", REQUIRED)                         \
    X(heap_collections, "CollectedHeap", "_total_collections", REQUIRED)                                     \
    X(zgc_globals, "ZGlobalsForVMStructs", "_instance_p", OPTIONAL)                                          \
    X(zgc_stale_mask, "ZGlobalsForVMStructs", "_ZPointerLoadBadMask", OPTIONAL)                              \
    X(old_zgc_globals, "XGlobalsForVMStructs ZGlobalsForVMStructs", "_instance_p", OPTIONAL)                 \
    X(old_zgc_stale_mask, "XGlobalsForVMStructs ZGlobalsForVMStructs", "_XAddressBadMask _ZAddressBadMask",  \
      OPTIONAL)                                                                                              \
    X(tool_flag, "JvmtiExport", "_can_post_on_exceptions", OPTIONAL)                                         \
    X(symbol_length, "Symbol", "_length", REQUIRED)                                                          \
    X(symbol_body, "Symbol", "_body", REQUIRED)                                                              \
    X(flags, "JVMFlag Flag", "flags", REQUIRED)                                                              \
    X(flag_name, "JVMFlag Flag", "_name", REQUIRED)                                                          \
    X(flag_address, "JVMFlag Flag", "_addr", REQUIRED)                                                       \
    X(flag_origin, "JVMFlag Flag", "_flags", REQUIRED)

/* X(member, type) */
#define LAYOUT_SIZES(X)                                                                                      \
    X(block_size, "HeapBlock")                                                                               \
    X(pc_desc_size, "PcDesc")                                                                                \
    X(method_header_size, "ConstMethod")                                                                     \
    X(pool_header_size, "ConstantPool")                                                                      \
    X(flag_size, "JVMFlag Flag")

struct layout {
    unsigned release;
#define LAYOUT_DECLARE_FIELD(member, type, field, need) struct vm_field member;
    LAYOUT_FIELDS(LAYOUT_DECLARE_FIELD)
#define LAYOUT_DECLARE_SIZE(member, type) uintptr_t member;
    LAYOUT_SIZES(LAYOUT_DECLARE_SIZE)
};

/* Refuses a JVM that is newer than we know or lacks a field, and names the cause. */
bool layout_read(struct layout *layout, const struct vmstructs *tables, struct error *error);

/* The same but for the release, which JDK 8 does not state until it has started. */
bool layout_read_fields(struct layout *layout, const struct vmstructs *tables, struct error *error);

/* Signal-safe, like the rest; needs the peek guard. Pass 0 as the object of a static field. */
static inline uintptr_t field_word(uintptr_t object, struct vm_field field) {
    return peek64(object + field.place);
}

/* An integer field, whatever its width in this release. */
static inline intptr_t field_signed(uintptr_t object, struct vm_field field) {
    const uintptr_t address = object + field.place;
    switch (field.width) {
    case 1:
        return (int8_t)peek8(address);
    case 2:
        return (int16_t)peek16(address);
    case 4:
        return (int32_t)peek32(address);
    default:
        return (intptr_t)peek64(address);
    }
}

static inline uintptr_t field_unsigned(uintptr_t object, struct vm_field field) {
    return field.width == 2 ? peek16(object + field.place) : (uintptr_t)field_signed(object, field);
}

/* A field that is a pointer in some releases, and an offset from `base` in others. */
static inline uintptr_t field_address(uintptr_t object, struct vm_field field, uintptr_t base) {
    return (field.width == sizeof(uintptr_t) ? 0 : base) + field_unsigned(object, field);
}
