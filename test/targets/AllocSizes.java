import java.lang.management.ManagementFactory;

/** Allocates the same amount in each of several sizes, apart or mixed, and reports the JVM's own counts. */
public class AllocSizes {
    static final com.sun.management.ThreadMXBean THREADS = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final int HEADER = 16;
    static Object sink;

    @SuppressWarnings("deprecation")
    static long allocated() {
        return THREADS.getThreadAllocatedBytes(Thread.currentThread().getId());
    }

    static void fill(int size, long bytes) {
        for (long left = bytes; left > 0; left -= size) sink = new byte[size - HEADER];
    }

    static void small(long bytes) {
        fill(64, bytes);
    }

    static void medium(long bytes) {
        fill(8 << 10, bytes);
    }

    static void large(long bytes) {
        fill(1 << 20, bytes);
    }

    static void mixed(long bytes) {
        for (long done = 0; done < bytes; done += 1 << 20) {
            small(1 << 20);
            medium(1 << 20);
            large(1 << 20);
        }
    }

    static void measure(String name, Threads.Task task) throws Exception {
        Threads.start(name, () -> {
            long before = allocated();
            task.run();
            Budget.report(name, allocated() - before);
        });
        Threads.joinAll();
    }

    /** Arguments: megabytes of each, then sizes in bytes or "mixed". */
    public static void main(String[] args) throws Exception {
        long bytes = Long.parseLong(args[0]) << 20;
        for (String size : java.util.Arrays.copyOfRange(args, 1, args.length)) {
            if (size.equals("mixed")) measure(size, () -> mixed(bytes));
            else measure(size, () -> fill(Integer.parseInt(size), bytes));
        }
    }
}
