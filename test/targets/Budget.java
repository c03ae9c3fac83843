import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** An amount of the calling thread's CPU time, which is the same on an idle machine and a loaded one. */
final class Budget {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static volatile long sink;

    private final long start = threadNanos();
    private final long nanos;

    Budget(long millis) {
        nanos = millis * 1000000;
    }

    static long threadNanos() {
        return THREADS.getCurrentThreadCpuTime();
    }

    @SuppressWarnings("deprecation") // JDK 8 has only getId
    static long nanosOf(Thread thread) {
        return THREADS.getThreadCpuTime(thread.getId());
    }

    /**
     * Spends that long on arithmetic, and returns the nanoseconds that it really took. It seldom reads the
     * thread's clock, since each read invites the scheduler to switch threads between ticks.
     */
    static long burn(long millis) {
        Budget budget = new Budget(millis);
        for (long left; (left = budget.nanos - budget.spent()) > 0; ) {
            for (long end = System.nanoTime() + left; System.nanoTime() < end; ) {
                long x = sink;
                for (int i = 0; i < 20000; i++) x = x * 31 + (x >>> 7) + i;
                sink = x;
            }
        }
        return budget.spent();
    }

    /** Prints a true value for a test to compare the profile with. */
    static void report(String name, long value) {
        System.out.println("fact " + name + " " + value);
    }

    long spent() {
        return threadNanos() - start;
    }

    boolean remains() {
        return spent() < nanos;
    }
}
