/** A virtual thread that yields deep in its stack, so that it works with only its top frames thawed. */
public class VirtualThreads {
    static void resumed() {
        long x = 0;
        for (int i = 0; i < 2000000; i++) x = x * 31 + (x >>> 7) + i;
        Budget.sink = x;
    }

    static int down(int depth, boolean works) {
        if (depth > 1) return down(depth - 1, works) + 1;
        Thread.yield();
        if (works) resumed();
        return 0;
    }

    static void root() {
        for (int i = 0; i < 2000; i++) down(200, false);
        for (int i = 0; i < 150; i++) down(200, true);
    }

    public static void main(String[] args) throws Exception {
        Runnable task = VirtualThreads::root;
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
    }
}
