#include "source/trace/rewriter.h"

#include "base/array.h"
#include "jvm/own_class.h"
#include "source/trace/matching.h"
#include "source/trace/method_calls.h"

OWN_CLASS(define_calls, "java/lang/SondeCalls")
OWN_CLASS(define_loader, "sonde/Java/RewriterLoader")
OWN_FILE(rewriter_jar, "rewriter.jar")
OWN_FILE(sample_class, "sonde/Java/RewriterLoader.class")

static jclass calls, loader_class, rewriter;
static jobject loader;
static jmethodID rewrite;
static bool is_warming_up;

/* The arguments of a native method. Those that are NULL stay so. */
struct texts {
    JNIEnv *jni;
    jstring strings[3];
    const char *at[3];
};

/* False if the JVM has run out of memory. */
static bool borrow(struct texts *texts) {
    for (size_t i = 0; i < COUNT_OF(texts->at); i++)
        if (texts->strings[i] &&
            !(texts->at[i] = (*texts->jni)->GetStringUTFChars(texts->jni, texts->strings[i], NULL)))
            return false;
    return true;
}

static void give_back(const struct texts *texts) {
    for (size_t i = 0; i < COUNT_OF(texts->at); i++)
        if (texts->at[i])
            (*texts->jni)->ReleaseStringUTFChars(texts->jni, texts->strings[i], texts->at[i]);
}

static jint JNICALL choose(JNIEnv *jni, jclass type, jstring owner, jstring name, jstring descriptor,
                           jboolean has_code) {
    (void)type;
    if (is_warming_up)
        return has_code ? METHOD_COUNTED | METHOD_TRACED : 0;
    struct texts texts = {jni, .strings = {owner, name, descriptor}};
    const jint choice = borrow(&texts) ? matching_choose(texts.at[0], texts.at[1], texts.at[2], has_code) : 0;
    give_back(&texts);
    return choice;
}

static void JNICALL refuse(JNIEnv *jni, jclass type, jstring owner, jstring name_or_null, jstring why) {
    (void)type;
    struct texts texts = {jni, .strings = {owner, name_or_null, why}};
    if (borrow(&texts))
        matching_note_refusal(texts.at[0], texts.at[1], texts.at[2]);
    give_back(&texts);
}

static void JNICALL note_intrinsic(JNIEnv *jni, jclass type, jstring owner, jstring name) {
    (void)type;
    struct texts texts = {jni, .strings = {owner, name}};
    if (borrow(&texts))
        matching_note_intrinsic(texts.at[0], texts.at[1]);
    give_back(&texts);
}

static void JNICALL register_calls(JNIEnv *jni, jclass type) {
    (void)type;
    method_calls_register(jni, calls);
}

static jbyteArray new_array(JNIEnv *jni, const jbyte *bytes, jsize size) {
    jbyteArray array = (*jni)->NewByteArray(jni, size);
    if (array)
        (*jni)->SetByteArrayRegion(jni, array, 0, size, bytes);
    return array;
}

/* Returns NULL if an exception is pending. */
static jobject kept(JNIEnv *jni, jobject local_or_null) {
    return !(*jni)->ExceptionCheck(jni) && local_or_null ? (*jni)->NewGlobalRef(jni, local_or_null) : NULL;
}

/* A class can be defined only once, so a second try goes on from where the first failed. */
static bool load(JNIEnv *jni) {
    static const JNINativeMethod of_loader = {"registerCalls", "()V", (void *)register_calls};
    static const JNINativeMethod of_rewriter[] = {
        {"choose", "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Z)I", (void *)choose},
        {"refuse", "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;)V", (void *)refuse},
        {"noteIntrinsic", "(Ljava/lang/String;Ljava/lang/String;)V", (void *)note_intrinsic}};
    calls = calls ? calls : kept(jni, define_calls(jni, NULL));
    loader_class = loader_class || !calls ? loader_class : kept(jni, define_loader(jni, NULL));
    if (!loader_class || (*jni)->RegisterNatives(jni, loader_class, &of_loader, 1) != JNI_OK ||
        !(*jni)->GetStaticMethodID(jni, calls, "enter", "(JI)J")) /* which initialises the class */
        return false;
    jmethodID open = (*jni)->GetStaticMethodID(jni, loader_class, "open", "([B)Ljava/lang/Class;");
    jbyteArray jar = open ? new_array(jni, rewriter_jar_begin, OWN_FILE_SIZE(rewriter_jar)) : NULL;
    rewriter = jar ? kept(jni, (*jni)->CallStaticObjectMethod(jni, loader_class, open, jar)) : NULL;
    if (!rewriter || (*jni)->RegisterNatives(jni, rewriter, of_rewriter, COUNT_OF(of_rewriter)) != JNI_OK)
        return false;
    jmethodID get_loader = (*jni)->GetMethodID(jni, (*jni)->GetObjectClass(jni, rewriter), "getClassLoader0",
                                               "()Ljava/lang/ClassLoader;");
    loader = get_loader ? kept(jni, (*jni)->CallObjectMethod(jni, rewriter, get_loader)) : NULL;
    rewrite = loader ? (*jni)->GetStaticMethodID(jni, rewriter, "rewrite",
                                                 "(Ljava/lang/String;[BLjava/lang/String;Z)[B")
                     : NULL;
    return rewrite != NULL;
}

/* Sets the error from the pending exception, and returns false. */
static bool fail_with_exception(JNIEnv *jni, struct error *error) {
    jthrowable thrown = (*jni)->ExceptionOccurred(jni);
    (*jni)->ExceptionClear(jni);
    jmethodID describe = thrown ? (*jni)->GetMethodID(jni, (*jni)->GetObjectClass(jni, thrown), "toString",
                                                      "()Ljava/lang/String;")
                                : NULL;
    struct texts texts = {jni,
                          .strings = {describe ? (*jni)->CallObjectMethod(jni, thrown, describe) : NULL}};
    (*jni)->ExceptionClear(jni);
    borrow(&texts);
    if (calls)
        fail(error, "Cannot load the rewriter of classes: %s", texts.at[0] ? texts.at[0] : "out of memory");
    else
        fail(error, "Cannot trace methods; has another version of sonde traced this JVM? %s",
             texts.at[0] ? texts.at[0] : "");
    give_back(&texts);
    (*jni)->ExceptionClear(jni);
    return false;
}

/* The first rewriting loads the JDK's classes that the rewriter needs. Within the hook, one of those might be
 * the very class that is being loaded. */
bool rewriter_open(JNIEnv *jni, struct error *error) {
    if (rewrite)
        return true;
    if (!load(jni))
        return fail_with_exception(jni, error);
    is_warming_up = true;
    rewriter_rewrite(jni, "", (const unsigned char *)sample_class_begin, OWN_FILE_SIZE(sample_class),
                     "open([B)Ljava/lang/Class;.1.0.jar.", true);
    is_warming_up = false;
    return true;
}

bool rewriter_owns_loader(JNIEnv *jni, jobject loader_or_null) {
    return loader_or_null && (*jni)->IsSameObject(jni, loader_or_null, loader);
}

/* The JVM remembers the answer, so the program's own threads do not ask the loader again. */
bool rewriter_is_seen_by(JNIEnv *jni, jobject loader_or_null) {
    if (!loader_or_null)
        return true;
    jclass type = (*jni)->GetObjectClass(jni, calls);
    jmethodID find = (*jni)->GetStaticMethodID(
        jni, type, "forName", "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
    jstring name = find ? (*jni)->NewStringUTF(jni, "java.lang.SondeCalls") : NULL;
    jobject found =
        name ? (*jni)->CallStaticObjectMethod(jni, type, find, name, JNI_FALSE, loader_or_null) : NULL;
    (*jni)->ExceptionClear(jni);
    return (*jni)->IsSameObject(jni, found, calls);
}

jbyteArray rewriter_rewrite(JNIEnv *jni, const char *owner, const unsigned char *bytes, jint size,
                            const char *parameters, bool may_choose) {
    jstring name = (*jni)->NewStringUTF(jni, owner),
            names = name ? (*jni)->NewStringUTF(jni, parameters) : NULL;
    jbyteArray original = names ? new_array(jni, (const jbyte *)bytes, size) : NULL,
               result = original ? (*jni)->CallStaticObjectMethod(jni, rewriter, rewrite, name, original,
                                                                  names, may_choose)
                                 : NULL;
    if (!(*jni)->ExceptionCheck(jni))
        return result;
    (*jni)->ExceptionClear(jni);
    matching_note_refusal(owner, NULL, "the rewriter ran out of memory or stack");
    return NULL;
}
