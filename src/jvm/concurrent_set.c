#include "jvm/concurrent_set.h"

#define MAP "java/util/concurrent/ConcurrentHashMap"
#define NODE "L" MAP "$Node;"

/* The first node of a bin says by its hash if it is no member. */
enum { HASH_MOVED = -1, HASH_TREE = -2, MAX_CHAIN = 1 << 12, MAX_RESIZES = 4 };

static jfieldID field_of(JNIEnv *jni, const char *owner, const char *name, const char *type) {
    jclass found = (*jni)->FindClass(jni, owner);
    jfieldID field = java_field(jni, found, name, type);
    (*jni)->DeleteLocalRef(jni, found);
    return field;
}

bool set_reader_open(struct set_reader *reader, const struct java *java, JNIEnv *jni) {
    *reader = (struct set_reader){
        .jni = jni,
        .map = field_of(jni, MAP "$CollectionView", "map", "L" MAP ";"),
        .table = field_of(jni, MAP, "table", "[" NODE),
        .hash = field_of(jni, MAP "$Node", "hash", "I"),
        .key = field_of(jni, MAP "$Node", "key", "Ljava/lang/Object;"),
        .next = field_of(jni, MAP "$Node", "next", NODE),
        .next_table = field_of(jni, MAP "$ForwardingNode", "nextTable", "[" NODE),
        .first = field_of(jni, MAP "$TreeBin", "first", "L" MAP "$TreeNode;"),
    };
    if (!reader->map || !reader->table || !reader->hash || !reader->key || !reader->next ||
        !reader->next_table || !reader->first)
        return false;
    reader->view_class = java_loaded_class(java, jni, MAP "$KeySetView");
    return reader->view_class != NULL;
}

void set_reader_close(const struct set_reader *reader) {
    (*reader->jni)->DeleteGlobalRef(reader->jni, reader->view_class);
}

jobjectArray set_bins(const struct set_reader *reader, jobject set_or_null) {
    JNIEnv *jni = reader->jni;
    if (!set_or_null || !(*jni)->IsInstanceOf(jni, set_or_null, reader->view_class))
        return NULL;
    return java_follow(jni, (*jni)->GetObjectField(jni, set_or_null, reader->map), reader->table);
}

struct visitor {
    const struct set_reader *reader;
    void (*visit)(jobject member, void *context);
    void *context;
};

static void visit_bin(const struct visitor *visitor, jobjectArray bins, jsize index, unsigned resizes) {
    const struct set_reader *reader = visitor->reader;
    JNIEnv *jni = reader->jni;
    jobject node = (*jni)->GetObjectArrayElement(jni, bins, index);
    const jint hash = node ? (*jni)->GetIntField(jni, node, reader->hash) : 0;
    if (hash == HASH_MOVED && resizes < MAX_RESIZES) {
        node = java_follow(jni, node, reader->next_table);
        visit_bin(visitor, node, index, resizes + 1);
        visit_bin(visitor, node, index + (*jni)->GetArrayLength(jni, bins), resizes + 1);
    } else if (hash >= 0 || hash == HASH_TREE) {
        node = hash == HASH_TREE ? java_follow(jni, node, reader->first) : node;
        for (unsigned i = 0; node && i < MAX_CHAIN; i++, node = java_follow(jni, node, reader->next)) {
            jobject member = (*jni)->GetObjectField(jni, node, reader->key);
            if (member)
                visitor->visit(member, visitor->context);
            (*jni)->DeleteLocalRef(jni, member);
        }
    }
    if (node)
        (*jni)->DeleteLocalRef(jni, node);
}

void set_visit(const struct set_reader *reader, jobjectArray bins, uint32_t first, uint32_t stride,
               void (*visit)(jobject member, void *context), void *context) {
    const struct visitor visitor = {reader, visit, context};
    const int64_t count = (*reader->jni)->GetArrayLength(reader->jni, bins);
    for (int64_t index = first; index < count; index += stride)
        visit_bin(&visitor, bins, (jsize)index, 0);
}
