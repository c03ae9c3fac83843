/* The offsets, sizes and constants that we read from this JVM's tables. Releases differ in which fields
 * exist. */
#pragma once
#include "base/error.h"
#include "base/sanitizers.h"
#include "jvm/vmstructs.h"
#include "sigsafe/peek.h"

/* X(member, type, field, need). A name may list alternatives, separated by spaces. */
#define LAYOUT_FIELDS(X)                                                                                     \
    X(thread_anchor, "JavaThread", "_anchor", REQUIRED)                                                      \
    X(vm_description, "Abstract_VM_Version", "_s_internal_vm_info_string", OPTIONAL)                         \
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
    X(thread_continuation, "JavaThread", "_cont_entry", OPTIONAL)                                            \
    X(thread_next, "JavaThread", "_next", OPTIONAL)                                                          \
    X(tlab_start, "ThreadLocalAllocBuffer", "_start", REQUIRED)                                              \
    X(tlab_top, "ThreadLocalAllocBuffer", "_top", REQUIRED)                                                  \
    X(tlab_end, "ThreadLocalAllocBuffer", "_end", REQUIRED)                                                  \
    X(tlab_desired_size, "ThreadLocalAllocBuffer", "_desired_size", OPTIONAL)                                \
    X(threads, "Threads ThreadsSMRSupport", "_thread_list _java_thread_list", REQUIRED)                      \
    X(thread_count, "Threads", "_number_of_threads", REQUIRED)                                               \
    X(list_length, "ThreadsList", "_length", OPTIONAL)                                                       \
    X(list_threads, "ThreadsList", "_threads", OPTIONAL)                                                     \
    X(monitor_object, "ObjectMonitor", "_object", REQUIRED)                                                  \
    X(monitor_owner, "ObjectMonitor", "_owner", REQUIRED)                                                    \
    X(monitor_stack_locker, "ObjectMonitor", "_stack_locker", OPTIONAL)                                      \
    X(lock_stack_top, "LockStack", "_top", OPTIONAL)                                                         \
    X(lock_stack_base, "LockStack", "_base[0]", OPTIONAL)                                                    \
    X(deopt_frame_count, "vframeArray", "_frames", OPTIONAL)                                                 \
    X(deopt_frame_method, "vframeArrayElement", "_method", OPTIONAL)                                         \
    X(deopt_frame_bci, "vframeArrayElement", "_bci", OPTIONAL)                                               \
    X(os_thread_id, "OSThread", "_thread_id", REQUIRED)                                                      \
    X(anchor_sp, "JavaFrameAnchor", "_last_Java_sp", REQUIRED)                                               \
    X(anchor_pc, "JavaFrameAnchor", "_last_Java_pc", REQUIRED)                                               \
    X(anchor_fp, "JavaFrameAnchor", "_last_Java_fp", REQUIRED)                                               \
    X(call_wrapper_anchor, "JavaCallWrapper", "_anchor", REQUIRED)                                           \
    X(call_stub_return, "StubRoutines", "_call_stub_return_address", REQUIRED)                               \
    X(return_barrier, "StubRoutines", "_cont_returnBarrier", OPTIONAL)                                       \
    X(entry_parent, "ContinuationEntry", "_parent", OPTIONAL)                                                \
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
    X(blob_kind, "CodeBlob", "_kind", OPTIONAL)                                                              \
    X(blob_size, "CodeBlob", "_size", REQUIRED)                                                              \
    X(blob_code, "CodeBlob", "_code_begin _code_offset", REQUIRED)                                           \
    X(blob_frame_size, "CodeBlob", "_frame_size", REQUIRED)                                                  \
    X(blob_frame_complete, "CodeBlob", "_frame_complete_offset", REQUIRED)                                   \
    X(blob_data, "CodeBlob", "_data_offset", REQUIRED)                                                       \
    X(blob_oop_maps, "CodeBlob", "_oop_maps", REQUIRED)                                                      \
    X(oop_map_count, "ImmutableOopMapSet OopMapSet", "_count _om_count", REQUIRED)                           \
    X(blob_mutable_data, "CodeBlob", "_mutable_data", OPTIONAL)                                              \
    X(blob_relocation_size, "CodeBlob", "_relocation_size", OPTIONAL)                                        \
    X(nmethod_method, "nmethod", "_method", REQUIRED)                                                        \
    X(nmethod_id, "nmethod", "_compile_id", REQUIRED)                                                        \
    X(nmethod_entry_bci, "nmethod", "_entry_bci", REQUIRED)                                                  \
    X(nmethod_level, "nmethod", "_comp_level", REQUIRED)                                                     \
    X(nmethod_verified_entry, "nmethod", "_verified_entry_point _verified_entry_offset", REQUIRED)           \
    X(nmethod_immutable_data, "nmethod", "_immutable_data", OPTIONAL)                                        \
    X(nmethod_pcs, "nmethod", "_scopes_pcs_offset", REQUIRED)                                                \
    X(nmethod_pcs_end, "nmethod", "_dependencies_offset _scopes_data_offset", REQUIRED)                      \
    X(nmethod_scopes, "nmethod", "_scopes_data_begin _scopes_data_offset", REQUIRED)                         \
    X(nmethod_metadata, "nmethod", "_metadata_offset _mutable_data", REQUIRED)                               \
    X(nmethod_deopt, "nmethod",                                                                              \
      "_deopt_handler_entry_offset _deopt_handler_begin _deopt_handler_offset _deoptimize_offset", REQUIRED) \
    X(nmethod_deopt_mh, "nmethod", "_deopt_mh_handler_begin _deopt_mh_handler_offset _deoptimize_mh_offset", \
      OPTIONAL)                                                                                              \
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
    X(method_words, "ConstMethod", "_constMethod_size", OPTIONAL)                                            \
    X(method_code_size, "ConstMethod", "_code_size", REQUIRED)                                               \
    X(method_name_index, "ConstMethod", "_name_index", REQUIRED)                                             \
    X(method_signature_index, "ConstMethod", "_signature_index", REQUIRED)                                   \
    X(pool_holder, "ConstantPool", "_pool_holder", REQUIRED)                                                 \
    X(class_name, "Klass", "_name", REQUIRED)                                                                \
    X(class_parent, "Klass", "_super", REQUIRED)                                                             \
    X(class_child, "Klass", "_subklass", REQUIRED)                                                           \
    X(class_sibling, "Klass", "_next_sibling", REQUIRED)                                                     \
    X(class_shape, "Klass", "_layout_helper", REQUIRED)                                                      \
    X(mirror_klass_offset, "java_lang_Class", "_klass_offset", REQUIRED)                                     \
    X(class_pool, "InstanceKlass", "_constants", REQUIRED)                                                   \
    X(class_state, "InstanceKlass", "_init_state", REQUIRED)                                                 \
    X(class_fields, "InstanceKlass", "_fields _fieldinfo_stream", REQUIRED)                                  \
    X(class_field_count, "InstanceKlass", "_java_fields_count", OPTIONAL)                                    \
    X(byte_array_data, "Array<u1>", "_data", REQUIRED)                                                       \
    X(vm_symbols, "Symbol", "_vm_symbols[0]", OPTIONAL)                                                      \
    X(object_class, "oopDesc", "_compressed_klass _metadata._klass", REQUIRED)                               \
    X(oop_base, "CompressedOops Universe", "_narrow_oop._base _base", REQUIRED)                              \
    X(oop_shift, "CompressedOops Universe", "_narrow_oop._shift _shift", REQUIRED)                           \
    X(class_base, "CompressedKlassPointers Universe", "_narrow_klass._base _base", REQUIRED)                 \
    X(class_shift, "CompressedKlassPointers Universe", "_narrow_klass._shift _shift", REQUIRED)              \
    X(java_heap, "Universe", "_collectedHeap", REQUIRED)                                                     \
    X(heap_reserved, "CollectedHeap", "_reserved", OPTIONAL)                                                 \
    X(region_start, "MemRegion", "_start", OPTIONAL)                                                         \
    X(region_words, "MemRegion", "_word_size", OPTIONAL)                                                     \
    X(heap_collecting, "CollectedHeap", "_is_gc_active _is_stw_gc_active", REQUIRED)                         \
    X(heap_collections, "CollectedHeap", "_total_collections", REQUIRED)                                     \
    X(zgc_globals, "ZGlobalsForVMStructs", "_instance_p", OPTIONAL)                                          \
    X(zgc_stale_mask, "ZGlobalsForVMStructs", "_ZPointerLoadBadMask", OPTIONAL)                              \
    X(old_zgc_globals, "XGlobalsForVMStructs ZGlobalsForVMStructs", "_instance_p", OPTIONAL)                 \
    X(old_zgc_stale_mask, "XGlobalsForVMStructs ZGlobalsForVMStructs", "_XAddressBadMask _ZAddressBadMask",  \
      OPTIONAL)                                                                                              \
    X(tool_flag, "JvmtiExport", "_can_post_on_exceptions", OPTIONAL)                                         \
    X(counters_start, "PerfMemory", "_start", OPTIONAL)                                                      \
    X(counters_top, "PerfMemory", "_top", OPTIONAL)                                                          \
    X(thread_name, "NamedThread", "_name", OPTIONAL)                                                         \
    X(compiler_environment, "CompilerThread", "_env", OPTIONAL)                                              \
    X(compiler_task, "ciEnv", "_task", OPTIONAL)                                                             \
    X(task_method, "CompileTask", "_method", OPTIONAL)                                                       \
    X(symbol_length, "Symbol", "_length", REQUIRED)                                                          \
    X(symbol_body, "Symbol", "_body", REQUIRED)                                                              \
    X(flags, "JVMFlag Flag", "flags", REQUIRED)                                                              \
    X(flag_name, "JVMFlag Flag", "_name", REQUIRED)                                                          \
    X(flag_address, "JVMFlag Flag", "_addr", REQUIRED)                                                       \
    X(flag_origin, "JVMFlag Flag", "_flags", REQUIRED)

/* X(member, type, otherwise) */
#define LAYOUT_SIZES(X)                                                                                      \
    X(block_size, "HeapBlock", MUST_BE_STATED)                                                               \
    X(pc_desc_size, "PcDesc", MUST_BE_STATED)                                                                \
    X(method_header_size, "ConstMethod", MUST_BE_STATED)                                                     \
    X(pool_header_size, "ConstantPool", MUST_BE_STATED)                                                      \
    X(flag_size, "JVMFlag Flag", MUST_BE_STATED)                                                             \
    X(deopt_array_size, "vframeArray", 0)                                                                    \
    X(deopt_frame_size, "vframeArrayElement", 0)                                                             \
    X(lock_stack_size, "LockStack", 0)                                                                       \
    X(continuation_entry_size, "ContinuationEntry", 56)

/* X(member, name, otherwise). The last is the value in the releases that do not state it. */
#define LAYOUT_CONSTANTS(X)                                                                                  \
    X(state_blocked, "_thread_blocked", MUST_BE_STATED)                                                      \
    X(state_java, "_thread_in_Java", MUST_BE_STATED)                                                         \
    X(state_vm, "_thread_in_vm", MUST_BE_STATED)                                                             \
    X(class_initialised, "InstanceKlass::fully_initialized", MUST_BE_STATED)                                 \
    X(has_line_table, "ConstMethodFlags::_misc_has_linenumber_table ConstMethod::_has_linenumber_table",     \
      MUST_BE_STATED)                                                                                        \
    X(array_header_shift, "Klass::_lh_header_size_shift", MUST_BE_STATED)                                    \
    X(array_header_mask, "Klass::_lh_header_size_mask", MUST_BE_STATED)                                      \
    X(mark_lock_mask, "markWord::lock_mask_in_place markOopDesc::lock_mask_in_place", MUST_BE_STATED)        \
    X(mark_has_monitor, "markWord::monitor_value markOopDesc::monitor_value", MUST_BE_STATED)                \
    X(mark_class_shift, "markWord::klass_shift", ABSENT)                                                     \
    X(owner_anonymous, "ObjectMonitor::ANONYMOUS_OWNER", 1)                                                  \
    X(owner_deflater, "ObjectMonitor::DEFLATER_MARKER", 2)                                                   \
    X(flag_origin_mask, "JVMFlag::VALUE_ORIGIN_MASK", 0xf)                                                   \
    X(level_interpreted, "CompLevel_none", 0)                                                                \
    X(level_c2, "CompLevel_full_optimization", 4)                                                            \
    X(caller_sp_slot, "frame::interpreter_frame_sender_sp_offset", -1)                                       \
    X(last_sp_slot, "frame::interpreter_frame_last_sp_offset", -2)                                           \
    X(call_wrapper_slot, "frame::entry_frame_call_wrapper_offset", ABSENT)                                   \
    X(kind_adapter, "CodeBlobKind::Adapter", ABSENT)                                                         \
    X(kind_deoptimisation, "CodeBlobKind::Deoptimization", ABSENT)                                           \
    X(kind_uncommon_trap, "CodeBlobKind::UncommonTrap", ABSENT)                                              \
    X(field_row_size, "FieldInfo::field_slots", ABSENT)                                                      \
    X(field_name_column, "FieldInfo::name_index_offset", ABSENT)                                             \
    X(field_offset_column, "FieldInfo::low_packed_offset", ABSENT)                                           \
    X(field_tag_bits, "FIELDINFO_TAG_SIZE", ABSENT)                                                          \
    X(field_injected, "FieldInfo::FieldFlags::_ff_injected", ABSENT)                                         \
    X(field_initialised, "FieldInfo::FieldFlags::_ff_initialized", ABSENT)                                   \
    X(field_generic, "FieldInfo::FieldFlags::_ff_generic", ABSENT)                                           \
    X(field_contended, "FieldInfo::FieldFlags::_ff_contended", ABSENT)                                       \
    X(field_flat, "FieldInfo::FieldFlags::_ff_flat", ABSENT)                                                 \
    X(field_null_marker, "FieldInfo::FieldFlags::_ff_null_marker", ABSENT)

enum { MUST_BE_STATED = INT32_MIN, ABSENT };

struct layout {
    unsigned release; /* 0 if the JVM does not say */
    unsigned update;  /* the 8 of 17.0.8; 0 on JDK 8 */
#define LAYOUT_DECLARE_FIELD(member, type, field, need) struct vm_field member;
    LAYOUT_FIELDS(LAYOUT_DECLARE_FIELD)
#define LAYOUT_DECLARE_SIZE(member, type, otherwise) uintptr_t member;
    LAYOUT_SIZES(LAYOUT_DECLARE_SIZE)
#define LAYOUT_DECLARE_CONSTANT(member, name, otherwise) intptr_t member;
    LAYOUT_CONSTANTS(LAYOUT_DECLARE_CONSTANT)
};

/* Refuses a JVM that lacks something that we need, and names it. JDK 8 states its release only once it has
 * started. */
bool layout_read(struct layout *layout, const struct vmstructs *tables, struct error *error);

/* Like layout_read, from a handle to libjvm, for a caller that needs no reason for a failure. */
bool layout_read_library(struct layout *layout, void *library);

enum { JDK_OLDEST = 8, JDK_NEWEST = 27 };

/* Whether we know this release. An unknown one must pass walk_check. */
static inline bool layout_is_known(const struct layout *layout) {
    return layout->release >= JDK_OLDEST && layout->release <= JDK_NEWEST;
}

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

/* HotSpot's -XX flags. Not signal-safe. */

/* Of a boolean flag; NULL if this JVM lacks it. */
bool *flag_address(const struct layout *layout, const char *name);

/* `absent` is the answer if this JVM has no such flag. */
bool flag_is_on(const struct layout *layout, const char *name, bool absent);

/* Sets a boolean flag, unless the user has. True if that changed it. */
bool flag_change_default(const struct layout *layout, const char *name, bool value);
