/* The store, and the table and thread records that it is made of. */
#include "sigsafe/store.h"
#include "unit/unit.h"

#include <pthread.h>

enum { KEYS = 20000, WORKERS = 6, DEEP = 3000 };

static bool count_entry(uint32_t id, void *count) {
    (void)id;
    return ++*(size_t *)count;
}

static size_t entries_in(const struct table *table) {
    size_t count = 0;
    table_each(table, count_entry, &count);
    return count;
}

static struct tally *tally_of(struct store *store, const struct sample_key *key) {
    const uint32_t id = table_find(&store->samples, &(struct key){0, key, sizeof *key});
    return id ? table_value(&store->samples, id) : NULL;
}

TEST(a_table_agrees_with_an_array) {
    static struct { uint32_t id, value; } model[KEYS];
    struct store *store = store_new(8 << 20);
    size_t distinct = 0;
    uint64_t seed = 1;
    for (uint32_t step = 0; step < 3 * KEYS; step++) {
        const uint32_t slot = seeded_below(&seed, KEYS);
        const struct key key = {slot / 10, "abcdefghi", slot % 10};
        assert_int_equal(table_find(&store->names, &key), model[slot].id);
        const uint32_t id = table_intern(&store->names, &key, &step, sizeof step);
        if (!model[slot].id) {
            model[slot].id = id;
            model[slot].value = step;
            distinct++;
        }
        assert_int_equal(id, model[slot].id);
        assert_int_equal(*(uint32_t *)table_value(&store->names, id), model[slot].value);
        assert_int_equal(table_key(&store->names, id).size, key.size);
    }
    assert_int_equal(entries_in(&store->names), distinct);
    store_free(store);
}

TEST(keys_that_share_a_link_keep_their_own_entries_and_only_the_first_is_unhashed) {
    struct store *store = store_new(1 << 20);
    const struct key keys[] = {{1, "a", 1}, {1, "b", 1}, {2, "a", 1}, {1, "ab", 2}};
    _Atomic uint32_t link = 0;
    uint32_t ids[COUNT_OF(keys)];
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        ids[i] = table_intern_at(&store->names, &link, &keys[i], sizeof(uint32_t));
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        assert_int_equal(table_intern_at(&store->names, &link, &keys[i], sizeof(uint32_t)), ids[i]);
        assert_int_equal(table_find(&store->names, &keys[i]), i == 0 ? 0 : ids[i]);
    }
    assert_int_equal(link, ids[0]);
    assert_int_equal(entries_in(&store->names), COUNT_OF(keys) - 1);
    store_free(store);
}

TEST(stacks_of_every_depth_read_back_leaf_first) {
    struct store *store = store_new(1 << 20);
    raw_frame frames[100];
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        frames[i] = i + 1;
    for (size_t depth = 0; depth <= COUNT_OF(frames); depth++) {
        size_t found = 0;
        for (uint32_t id = store_stack(store, STACK_EMPTY, frames, depth); id != STACK_EMPTY;) {
            const struct key run = table_key(&store->stacks, id);
            assert_memory_equal(run.bytes, frames + found, run.size);
            found += run.size / sizeof *frames;
            id = (uint32_t)run.number;
        }
        assert_int_equal(found, depth);
    }
    store_free(store);
}

TEST(stacks_share_their_bottoms) {
    static raw_frame frames[DEEP];
    struct store *store = store_new(1 << 20);
    const uint32_t first = store_stack(store, STACK_EMPTY, frames, DEEP);
    const size_t used = arena_bytes_used(&store->arena);
    frames[0] = 7;
    assert_int_not_equal(store_stack(store, STACK_EMPTY, frames, DEEP), first);
    assert_in_range(arena_bytes_used(&store->arena) - used, 1, 300);
    frames[0] = 0;
    assert_int_equal(store_stack(store, STACK_EMPTY, frames, DEEP), first);
    store_free(store);
}

static struct sample_key count_frame(struct store *store, raw_frame frame) {
    const struct sample_key key = {.stack = store_stack(store, STACK_EMPTY, &frame, 1)};
    store_count(store, key.event, store_sample(store, &key), (struct timed_amount){.time = 0, 1, 10});
    return key;
}

TEST(a_full_store_keeps_its_totals_and_its_known_stacks) {
    struct store *store = store_new(4096);
    for (raw_frame frame = 0; frame < 1000; frame++)
        count_frame(store, frame);
    const size_t kept = entries_in(&store->samples);
    assert_in_range(kept, 30, 50);
    assert_int_equal(store->totals[0].samples, 1000);
    assert_int_equal(store->totals[0].overflow.count, 1000 - kept);
    assert_int_equal(store->totals[0].overflow.value, 10 * (1000 - kept));
    assert_int_equal(arena_bytes_used(&store->arena), 4096);
    const struct sample_key known = count_frame(store, 0);
    assert_int_equal(tally_of(store, &known)->count, 2);
    assert_int_equal(store_name(store, "new", 3), 0);
    assert_int_equal(thread_record_intern(store, 5, 0), 0);
    store_free(store);
}

TEST(a_store_of_one_byte_counts_everything_as_overflow) {
    struct store *store = store_new(1);
    assert_int_equal(count_frame(store, 1).stack, STACK_OVERFLOW);
    assert_int_equal(store->totals[0].overflow.count, 1);
    store_free(store);
}

static pthread_barrier_t start_line;

static struct sample_key key_for(struct store *store, raw_frame frame) {
    return (struct sample_key){.stack = store_stack(store, STACK_EMPTY, &frame, 1),
                               .thread = thread_record_intern(store, (int32_t)frame, 0)};
}

static void *count_every_key(void *store) {
    for (raw_frame frame = 0; frame < KEYS; frame++) {
        if (frame % 500 == 0) /* keeps the workers on the same new keys */
            pthread_barrier_wait(&start_line);
        const struct sample_key key = key_for(store, frame);
        store_count(store, key.event, store_sample(store, &key), (struct timed_amount){.time = 0, 1, frame});
    }
    return NULL;
}

TEST(racing_threads_get_the_same_entries_and_lose_no_count) {
    struct store *store = store_new(64 << 20);
    pthread_t workers[WORKERS];
    pthread_barrier_init(&start_line, NULL, WORKERS);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, count_every_key, store);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    assert_int_equal(entries_in(&store->samples), KEYS);
    for (raw_frame frame = 0; frame < KEYS; frame++) {
        const struct sample_key key = key_for(store, frame);
        assert_int_equal(tally_of(store, &key)->count, WORKERS);
        assert_int_equal(tally_of(store, &key)->value, WORKERS * frame);
    }
    store_free(store);
}

TEST(a_thread_id_gets_a_new_record_only_for_another_java_thread) {
    struct store *store = store_new(4096);
    assert_null(thread_record_find(store, 7, 0));
    const uint32_t first = thread_record_intern(store, 7, 0);
    assert_int_equal(thread_record_intern(store, 7, 21), first);
    assert_int_equal(thread_record_intern(store, 7, 0), first);
    assert_null(thread_record_find(store, 7, 22));
    const uint32_t second = thread_record_intern(store, 7, 22);
    assert_int_not_equal(second, first);
    assert_ptr_equal(thread_record_find(store, 7, 22), thread_record_at(store, second));
    assert_int_equal(thread_record_at(store, first)->java_id, 21);
    assert_int_equal(thread_record_virtual(store, 7), thread_record_virtual(store, 7));
    assert_int_not_equal(thread_record_virtual(store, 7), second);
    store_free(store);
}

static void check_text(struct key text, const char *expected) {
    assert_int_equal(text.size, strlen(expected));
    assert_memory_equal(text.bytes, expected, text.size);
}

TEST(label_sets_read_back_and_each_key_has_a_cap_of_its_own) {
    struct store *store = store_new(1 << 20);
    const uint32_t first = labels_add(store, 0, "tenant", "a", 1);
    for (unsigned i = 0; i < 2 * MAX_LABEL_VALUES; i++) {
        char value[16];
        const uint32_t set = labels_add(store, first, "id", value, (size_t)sprintf(value, "%u", i));
        const struct stored_label last = labels_last(store, set);
        assert_int_equal(last.previous, first);
        check_text(last.key, "id");
        check_text(last.value, i < MAX_LABEL_VALUES ? value : LABEL_OVERFLOW);
    }
    check_text(labels_last(store, labels_add(store, 0, "id", "7", 1)).value, "7");
    check_text(labels_last(store, labels_add(store, 0, "tenant", "", 0)).value, "");
    assert_int_equal(labels_add(store, 0, "tenant", "a", 1), first);
    store_free(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_agrees_with_an_array),
        cmocka_unit_test(keys_that_share_a_link_keep_their_own_entries_and_only_the_first_is_unhashed),
        cmocka_unit_test(stacks_of_every_depth_read_back_leaf_first),
        cmocka_unit_test(label_sets_read_back_and_each_key_has_a_cap_of_its_own),
        cmocka_unit_test(stacks_share_their_bottoms),
        cmocka_unit_test(a_full_store_keeps_its_totals_and_its_known_stacks),
        cmocka_unit_test(a_store_of_one_byte_counts_everything_as_overflow),
        cmocka_unit_test(racing_threads_get_the_same_entries_and_lose_no_count),
        cmocka_unit_test(a_thread_id_gets_a_new_record_only_for_another_java_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
