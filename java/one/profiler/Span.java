package one.profiler;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** async-profiler's spans, which are reported at their end. A tag may be null. See also sonde.Sonde.span. */
public class Span {
    private static final ThreadLocal<ByteBuffer> LAST_SAMPLE = new ThreadLocal<>();

    private Span() {}

    /** Returns the start time to pass to {@link #end}, or 0 while no run is active. */
    public static long start() {
        return Recording.state == Recording.RUNNING ? Recording.timestamp() : 0;
    }

    public static void end(long start, String tag) {
        if (start != 0) emit(start, Recording.timestamp(), tag);
    }

    /** Keeps the span only if the thread was sampled during it. */
    public static void endIfProfiled(long start, String tag) {
        if (start != 0 && wasSampledSince(start)) emit(start, Recording.timestamp(), tag);
    }

    /** The times are by {@link Recording#timestamp}. */
    public static void emit(long start, long end, String tag) {
        if (Recording.state == Recording.RUNNING) Recording.emitSpan(start, end, tag);
    }

    public static void emitIfProfiled(long start, long end, String tag) {
        if (wasSampledSince(start)) emit(start, end, tag);
    }

    /** The buffer is the carrier's, so it cannot tell for a virtual thread. */
    private static boolean wasSampledSince(long start) {
        if (Recording.state != Recording.RUNNING) return false;
        if (Thread.currentThread().getClass().getName().equals("java.lang.VirtualThread")) return true;
        ByteBuffer buffer = LAST_SAMPLE.get();
        if (buffer == null && (buffer = Recording.getThreadLocalBuffer()) != null) {
            LAST_SAMPLE.set(buffer.order(ByteOrder.nativeOrder()));
            return true; // earlier samples left no mark
        }
        return buffer == null || buffer.getLong(0) >= start;
    }
}
