#include "source/alloc/tlab_accounts.h"

#include "base/proc.h"
#include "jvm/fast_refill.h"
#include "jvm/layout.h"
#include "sigsafe/arena.h"
#include "source/alloc/weight.h"

#include <stdatomic.h>

struct tlab_accounts {
    const struct hotspot *vm;
    uint64_t spacing;
    bool misses_tlabs; /* some refills pass no trap, so the uncounted bytes may span several TLABs */
    struct vm_field desired_size; /* of the next TLAB, in words */
    struct account {
        _Atomic uint64_t counted;
        uint32_t unclaimed;             /* of the size of its TLAB */
        uint32_t owner;                 /* a digest of the thread's address */
        uint32_t jvms_words, our_words; /* what each last made the desired size */
    } by_id[THREAD_IDS];
};

static struct account *account_of(struct tlab_accounts *accounts, uintptr_t thread) {
    struct account *account =
        &accounts->by_id[(uint32_t)hotspot_thread_id(accounts->vm, thread) % THREAD_IDS];
    if (account->owner != (uint32_t)(thread >> 3))
        *account = (struct account){.owner = (uint32_t)(thread >> 3)};
    return account;
}

/* Another thread's count may be read while its TLAB changes, so it is believed only if it stands still. */
uint64_t tlab_accounts_take_rest(struct tlab_accounts *accounts, uintptr_t thread) {
    enum { TRIES = 8 };
    struct account *account = account_of(accounts, thread);
    for (unsigned i = 0; i < TRIES; i++) {
        uint64_t counted = account->counted;
        const uintptr_t tlab = thread + accounts->vm->layout.thread_tlab.place,
                        start = field_word(tlab, accounts->vm->layout.tlab_start);
        const uint64_t allocated = thread_allocated_bytes(accounts->vm, thread),
                       in_tlab = allocated - field_word(thread, accounts->vm->layout.thread_allocated);
        if (in_tlab < UINT32_MAX && start == field_word(tlab, accounts->vm->layout.tlab_start) &&
            allocated > counted && atomic_compare_exchange_strong(&account->counted, &counted, allocated))
            return allocated - counted;
    }
    return 0;
}

struct tlab_accounts *tlab_accounts_new(const struct java *java, uint64_t spacing) {
    const struct hotspot *vm = &java->vm;
    struct tlab_accounts *accounts = pages_reserve(sizeof *accounts);
    if (!accounts)
        return NULL;
    accounts->vm = vm;
    accounts->spacing = spacing;
    accounts->misses_tlabs = fast_refill_hides_instances(vm);
    if (spacing && flag_is_on(&vm->layout, "ResizeTLAB", false))
        accounts->desired_size = vm->layout.tlab_desired_size;
    struct thread_cursor cursor = threads_begin(vm);
    for (uintptr_t thread; (thread = threads_next(&cursor)) != 0;)
        tlab_accounts_take_rest(accounts, thread);
    return accounts;
}

void tlab_accounts_free(struct tlab_accounts *accounts) {
    pages_release(accounts, sizeof *accounts);
}

/* TLABs of one size can be in step with a loop, so that one of its objects always meets the end. They can
 * also be far longer than the interval. The JVM sets its own size again at each collection. */
static void vary_next_size(const struct tlab_accounts *accounts, struct account *account, uintptr_t thread) {
    enum {
        WORD = sizeof(uintptr_t),
        LEAST_MEAN = (64 << 10) / WORD,
        LEAST_SIZE = (4 << 10) / WORD,
        ALIGNMENT = 256 / WORD
    };
    const uintptr_t field = thread + accounts->vm->layout.thread_tlab.place + accounts->desired_size.place,
                    present = peek64(field);
    account->jvms_words = present == account->our_words ? account->jvms_words : (uint32_t)present;
    const uint64_t wanted = accounts->spacing / WORD > LEAST_MEAN ? accounts->spacing / WORD : LEAST_MEAN,
                   drawn = weight_draw_gap(wanted < account->jvms_words ? wanted : account->jvms_words);
    account->our_words = (uint32_t)(LEAST_SIZE + drawn / ALIGNMENT * ALIGNMENT);
    poke_swap(field, present, account->our_words);
}

/* The object that meets the end of a TLAB is a fair sample of what is in it, whether it then opens the next
 * one or is placed outside. In that case it leaves room for smaller objects, and that part goes to the one of
 * them that meets the end. */
uint64_t tlab_accounts_weigh(struct tlab_accounts *accounts, uintptr_t thread, uint64_t bytes, bool outside) {
    struct account *account = account_of(accounts, thread);
    const uint64_t allocated = thread_allocated_bytes(accounts->vm, thread), counted = account->counted;
    if (allocated < counted / 2) /* an earlier thread had its id and its address */
        account->counted = 0;
    uint64_t weight = allocated > counted ? allocated - counted : 0;
    if ((outside || accounts->misses_tlabs) && weight > account->unclaimed)
        weight = account->unclaimed;
    if (outside && weight < bytes)
        weight = bytes;
    if (!outside || bytes < account->unclaimed)
        account->unclaimed = (uint32_t)bytes;
    account->counted += weight;
    if (!outside && accounts->desired_size.width)
        vary_next_size(accounts, account, thread);
    return weight;
}
