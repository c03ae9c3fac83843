package one.profiler;

import java.nio.ByteBuffer;

/** Says whether spans are being recorded, and by which clock. It does not load the library. */
public class Recording {
    public static final int UNAVAILABLE = 0, STOPPED = 1, RUNNING = 2;

    /** The library sets it as runs start and stop, even if the library is loaded after this class. */
    static volatile int state;

    static {
        try {
            state = registerNatives();
        } catch (UnsatisfiedLinkError e) {
            state = UNAVAILABLE;
        }
    }

    private Recording() {}

    public static int state() {
        return state;
    }

    /** The clock of {@link Span}. */
    public static long timestamp() {
        return System.nanoTime();
    }

    /** That clock's ticks in a second. */
    public static long clockFrequency() {
        return 1_000_000_000;
    }

    private static native int registerNatives();

    /** Its first long is the time of the calling thread's last sample. May be null. */
    static native ByteBuffer getThreadLocalBuffer();

    static native void emitSpan(long start, long end, String tagOrNull);
}
