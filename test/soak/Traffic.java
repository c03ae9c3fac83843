/** Native memory and native locks. Each method returns null, or what was wrong. */
@SuppressWarnings("restricted")
final class Traffic {
    static {
        System.loadLibrary("traffic");
    }

    static native String allocate(long seed);

    static native String contend();
}
