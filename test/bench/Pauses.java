/**
 * A thread that keeps mapping memory, opening a file and returning from native code, and so is stopped by
 * whatever can stop an application: a safepoint, a signal, or one of the kernel's locks.
 */
final class Pauses extends Thread {
    static {
        System.loadLibrary("pauses");
    }

    private volatile boolean done;
    private long longest;

    private static native long probe();

    /** A wait for a processor is no pause. It is known only between two probes that agree. */
    @Override
    public void run() {
        long last = 0;
        for (long waited = probe(); !done; ) {
            long now = System.nanoTime() - waited, before = waited;
            waited = probe();
            if (waited != before) continue;
            if (last != 0) longest = Math.max(longest, now - last);
            last = now;
        }
    }

    /** Gives the longest pause, in nanoseconds. */
    long finish() throws InterruptedException {
        done = true;
        join();
        return longest;
    }
}
