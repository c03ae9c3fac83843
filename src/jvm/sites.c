#include "jvm/sites.h"

#include "jvm/coarse_code.h"
#include "jvm/nmethod.h"

#include <string.h>

struct site {
    uintptr_t nmethod; /* 0 for a default scope and for a whole nmethod, which have no frames */
    bool is_misplaced; /* for a whole nmethod */
    uint64_t identity;
    _Atomic uint64_t coarse_samples;
    raw_frame frames[]; /* the last is the only one that is not inlined */
};

enum { MAX_DEFAULT_SCOPES_IN_A_ROW = 8 };

/* A slot holds what its index leaves out of the pc's offset, the frame's size, and the site's place in the
 * arena. So the next frame is found without waiting for the site or the nmethod to be loaded. */
enum { TAG_BITS = 32 - SITE_SLOT_BITS, WORDS_BITS = 64 - TAG_BITS - ARENA_ID_BITS };

static uint32_t index_of(uint32_t offset) {
    return (offset ^ offset >> SITE_SLOT_BITS) % (1U << SITE_SLOT_BITS);
}

static uint64_t make_slot(uint32_t offset, intptr_t frame_words, uint32_t block) {
    return ((uint64_t)(offset >> SITE_SLOT_BITS) << WORDS_BITS | (uint64_t)frame_words) << ARENA_ID_BITS |
           block;
}

static bool slot_is_for(uint64_t slot, uintptr_t offset) {
    return slot && slot >> (WORDS_BITS + ARENA_ID_BITS) == offset >> SITE_SLOT_BITS;
}

static intptr_t slot_frame_words(uint64_t slot) {
    return (intptr_t)((slot >> ARENA_ID_BITS) % (1U << WORDS_BITS));
}

static void push_site(const struct site *site, struct trace *trace) {
    const raw_frame *frame = site->frames;
    do
        trace_push(trace, *frame);
    while (raw_tag(*frame++) == RAW_INLINED);
}

/* Keeps the frames that were pushed since `first`. */
static uint32_t remember(struct sites *sites, const struct key *key, const struct hotspot *vm,
                         const struct blob *blob, const struct trace *trace, uint32_t first) {
    const struct site head = {blob->address, .identity = nmethod_identity(&vm->layout, blob->address)};
    /* The code of a thread that the wall clock looks at can be freed meanwhile. */
    if (!nmethod_is_still(&vm->layout, blob->address, (uint32_t)(key->number >> 32)))
        return 0;
    const size_t frame_bytes = (trace->depth - first) * sizeof(raw_frame);
    memcpy(trace->workspace, &head, sizeof head);
    memcpy(trace->workspace + sizeof head, trace->frames + first, frame_bytes);
    return trace->overrun ? 0 : table_intern(&sites->all, key, trace->workspace, sizeof head + frame_bytes);
}

static struct key key_in(const struct hotspot *vm, const struct blob *blob, uint32_t place) {
    return (struct key){.number =
                            (uint64_t)peek32(blob->address + vm->layout.nmethod_id.place) << 32 | place};
}

/* An interrupted pc seldom recurs, but its scope does. No offset in the code cache has the top bit. */
static struct key scope_key(const struct hotspot *vm, const struct blob *blob, uint32_t scope) {
    return key_in(vm, blob, scope | UINT32_C(1) << 31);
}

static struct site *site_of(const struct sites *sites, uint32_t entry) {
    return entry ? table_value(&sites->all, entry) : NULL;
}

static bool is_misplaced(struct sites *sites, const struct hotspot *vm, const struct blob *blob) {
    if (!jvm_may_misplace_records(&vm->layout) || blob->kind != BLOB_NMETHOD)
        return false;
    const struct key key = key_in(vm, blob, UINT32_MAX);
    const struct site *known = site_of(sites, table_find(&sites->all, &key));
    if (known)
        return known->is_misplaced;
    if (sites->is_full)
        return false; /* the sample will hardly be kept with its stack */
    const struct site found = {.is_misplaced = records_are_misplaced(vm, blob)};
    if (!table_intern(&sites->all, &key, &found, sizeof found))
        sites->is_full = true;
    return found.is_misplaced;
}

struct found_scope {
    uint32_t scope;
    struct site *site; /* NULL until the scope's frames have been remembered */
};

/* The scope that counts for a pc. */
static struct found_scope find_scope(struct sites *sites, const struct hotspot *vm, const struct blob *blob,
                                     uintptr_t pc, bool interrupted) {
    const bool misplaced = is_misplaced(sites, vm, blob);
    for (unsigned i = 0; i < MAX_DEFAULT_SCOPES_IN_A_ROW; i++) {
        const uint32_t scope = nmethod_scope(vm, blob, pc, interrupted, misplaced);
        const struct key key = scope_key(vm, blob, scope);
        struct site *site = site_of(sites, table_find(&sites->all, &key));
        if (site ? site->nmethod != 0 : !nmethod_scope_is_default(vm, blob, scope))
            return (struct found_scope){scope, site};
        if (!site)
            table_intern(&sites->all, &key, NULL, sizeof *site);
        pc = nmethod_record_end(vm, blob, pc - !interrupted);
        interrupted = true;
    }
    return (struct found_scope){SCOPE_NONE, NULL};
}

bool sites_push_interrupted(struct sites *sites, const struct hotspot *vm, const struct blob *blob,
                            uintptr_t pc, struct store *store, struct trace *trace) {
    struct found_scope found = find_scope(sites, vm, blob, pc, true);
    const uint32_t first = trace->depth;
    if (found.site) {
        push_site(found.site, trace);
    } else {
        if (!nmethod_push_frames(vm, blob, found.scope, store, trace))
            return false;
        const struct key key = scope_key(vm, blob, found.scope);
        found.site = site_of(sites, remember(sites, &key, vm, blob, trace, first));
    }
    if (found.site && found.scope & SCOPE_COARSE)
        atomic_fetch_add_explicit(&found.site->coarse_samples, 1, memory_order_relaxed);
    if (found.scope & SCOPE_MISPLACED)
        atomic_fetch_add_explicit(&sites->misplaced_samples, 1, memory_order_relaxed);
    return true;
}

bool sites_push(struct sites *sites, const struct hotspot *vm, const struct blob *blob, uintptr_t pc,
                struct store *store, struct trace *trace) {
    const uint32_t offset = (uint32_t)(pc - vm->code_low), first = trace->depth;
    const struct key key = key_in(vm, blob, offset);
    uint32_t entry = table_find(&sites->all, &key);
    if (entry)
        push_site(table_value(&sites->all, entry), trace);
    else if (!nmethod_push_frames(vm, blob, find_scope(sites, vm, blob, pc, false).scope, store, trace))
        return false;
    else if (!nmethod_is_deopt_handler(vm, blob, pc))
        entry = remember(sites, &key, vm, blob, trace, first);
    if (entry && blob->frame_words > 0 && blob->frame_words < 1 << WORDS_BITS)
        atomic_store_explicit(
            &sites->recent[index_of(offset)],
            make_slot(offset, blob->frame_words, arena_id(sites->all.arena, table_value(&sites->all, entry))),
            memory_order_release);
    return true;
}

bool sites_follow(const struct sites *sites, const struct hotspot *vm, const struct stack_memory *stack,
                  struct java_frame *frame, struct trace *trace) {
    /* Local copies can stay in registers across the guarded loads. */
    const struct stack_memory memory = *stack;
    const uintptr_t code_low = vm->code_low;
    struct trace pushed = *trace;
    struct java_frame next = *frame;
    while (!pushed.overrun) {
        const uintptr_t offset = next.pc - code_low;
        const uint64_t slot =
            atomic_load_explicit(&sites->recent[index_of((uint32_t)offset)], memory_order_acquire);
        if (!slot_is_for(slot, offset))
            break;
        const struct site *site = arena_block(sites->all.arena, (uint32_t)(slot % (1U << ARENA_ID_BITS)));
        if (site->identity != nmethod_identity(&vm->layout, site->nmethod))
            break;
        push_site(site, &pushed);
        next = frame_ending_at(&memory, words_above(next.sp, slot_frame_words(slot)));
    }
    const bool moved = next.sp != frame->sp;
    *trace = pushed;
    *frame = next;
    return moved;
}

struct coarse_visit {
    struct sites *sites;
    const struct hotspot *vm;
    void (*visit)(const struct coarse_method *method, void *context);
    void *context;
};

static bool take_coarse(uint32_t entry, void *context) {
    const struct coarse_visit *visit = context;
    const struct layout *layout = &visit->vm->layout;
    struct site *site = table_value(&visit->sites->all, entry);
    if (!site->coarse_samples)
        return true;
    const raw_frame *frame = site->frames;
    while (raw_tag(*frame) == RAW_INLINED)
        frame++;
    const struct coarse_method method = {
        .compile_id = (uint32_t)(table_key(&visit->sites->all, entry).number >> 32),
        .name = raw_id(*frame),
        .klass = method_holder(layout, field_word(site->nmethod, layout->nmethod_method)),
        .level = (int32_t)field_signed(site->nmethod, layout->nmethod_level),
        .is_osr = field_signed(site->nmethod, layout->nmethod_entry_bci) >= 0,
        .samples = atomic_exchange(&site->coarse_samples, 0)};
    if (site->identity == nmethod_identity(layout, site->nmethod))
        visit->visit(&method, visit->context);
    return true;
}

void sites_take_coarse(struct sites *sites, const struct hotspot *vm,
                       void (*visit)(const struct coarse_method *method, void *context), void *context) {
    table_each(&sites->all, take_coarse, &(struct coarse_visit){sites, vm, visit, context});
}
