package sonde;

import java.util.concurrent.ConcurrentHashMap;

/** Remembers the library's number for each key and value, so that a known label passes no text through JNI. */
final class Labels {
    // The library's own limits. Labels beyond them are not remembered, so the maps stay small.
    private static final int MAX_KEYS = 23, MAX_VALUES = 1000, MAX_TEXT = 256;

    static final boolean USABLE = isUsable();
    private static final Class<?> VIRTUAL_THREAD = virtualThreadClass();
    private static final ConcurrentHashMap<String, ConcurrentHashMap<String, Integer>> PAIRS =
            new ConcurrentHashMap<>();

    private Labels() {}

    private static boolean isUsable() {
        try {
            Library.get(null);
            Library.leave0(0); // async-profiler's library has no labels
            return true;
        } catch (UnsatisfiedLinkError | RuntimeException e) { // the second if native access is denied
            return false;
        }
    }

    private static Class<?> virtualThreadClass() {
        try {
            return Class.forName("java.lang.VirtualThread", false, null);
        } catch (ClassNotFoundException e) {
            return null;
        }
    }

    /** Of the calling thread; 0 for a platform thread. */
    @SuppressWarnings("deprecation") // threadId is not in Java 8
    static long virtualId() {
        Thread thread = Thread.currentThread();
        return thread.getClass() == VIRTUAL_THREAD ? thread.getId() : 0;
    }

    static int pair(String key, String valueOrNull) {
        String value = valueOrNull == null ? "" : valueOrNull;
        ConcurrentHashMap<String, Integer> values = PAIRS.get(key);
        Integer known = values == null ? null : values.get(value);
        return known == null ? learn(key, value, values) : known;
    }

    static ConcurrentHashMap<String, Integer> valuesOf(String key) {
        PAIRS.putIfAbsent(key, new ConcurrentHashMap<>());
        return PAIRS.get(key);
    }

    static long enter(String key, String valueOrNull) {
        return USABLE && key != null ? Library.enter0(virtualId(), pair(key, valueOrNull)) : 0;
    }

    private static int learn(String key, String value, ConcurrentHashMap<String, Integer> valuesOrNull) {
        int pair = Library.pair0(key, value);
        ConcurrentHashMap<String, Integer> values = valuesOrNull;
        if (values == null && PAIRS.size() < MAX_KEYS && key.length() <= MAX_TEXT) values = valuesOf(key);
        if (values != null && values.size() <= MAX_VALUES && value.length() <= MAX_TEXT) values.put(value, pair);
        return pair;
    }
}
