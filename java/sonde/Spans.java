package sonde;

import java.util.concurrent.ConcurrentHashMap;

/** Opens spans in the library. The results are its tokens, or 0. */
final class Spans {
    private static final String KEY = "span";
    private static final int DIGITS = 16;

    /** False if the JVM's agent is a version of the library that has no spans. */
    static final boolean USABLE = Labels.USABLE && isUsable();

    private static final ConcurrentHashMap<String, Integer> NAMES = Labels.valuesOf(KEY);

    private Spans() {}

    private static boolean isUsable() {
        try {
            Library.endSpan0(0);
            return true;
        } catch (UnsatisfiedLinkError e) {
            return false;
        }
    }

    /** Labels.pair looks up the key as well, which a span does not need. */
    private static int pair(String name) {
        Integer known = name == null ? null : NAMES.get(name);
        return known == null ? Labels.pair(KEY, name) : known;
    }

    static long begin(String name) {
        return USABLE ? Library.beginSpan0(Labels.virtualId(), pair(name)) : 0;
    }

    static long begin(String name, long traceHigh, long traceLow, long spanId) {
        return USABLE ? Library.beginSpan0(Labels.virtualId(), pair(name), traceHigh, traceLow, spanId) : 0;
    }

    /** Ids come from requests, so a malformed one must not make the request fail. */
    static long begin(String name, String traceId, String spanId) {
        if (!isHex(traceId, 2 * DIGITS)) return begin(name);
        int split = Math.max(traceId.length() - DIGITS, 0);
        return begin(name, parse(traceId, 0, split), parse(traceId, split, traceId.length()),
                isHex(spanId, DIGITS) ? parse(spanId, 0, spanId.length()) : 0);
    }

    private static boolean isHex(String textOrNull, int mostDigits) {
        if (textOrNull == null || textOrNull.isEmpty() || textOrNull.length() > mostDigits) return false;
        for (int i = 0; i < textOrNull.length(); i++) if (Character.digit(textOrNull.charAt(i), 16) < 0) return false;
        return true;
    }

    private static long parse(String text, int from, int to) {
        long value = 0;
        for (int i = from; i < to; i++) value = value << 4 | Character.digit(text.charAt(i), 16);
        return value;
    }
}
