import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;

/** Threads that the JVM or a lock holds back. The argument names the part to run. */
public class Stopped {
    static final List<int[]> KEPT = new ArrayList<>();
    static volatile Object sink;
    static volatile long number;

    static void spin(long millis) {
        for (long end = System.nanoTime() + millis * 1000000; System.nanoTime() < end; ) number++;
    }

    /** Young and full collections, and safepoints that are not the collector's. */
    static void collections() throws Exception {
        Threads.daemon("worker", () -> spin(60000));
        Thread sleeper = Threads.daemon("sleeper", () -> Thread.sleep(60000));
        while (number == 0 || sleeper.getState() != Thread.State.TIMED_WAITING) Thread.sleep(1);
        for (int i = 0; i < 300000; i++) KEPT.add(new int[2]);
        for (int round = 0; round < 10; round++) {
            for (int i = 0; i < 10000; i++) sink = new byte[4000];
            System.gc();
            Thread.getAllStackTraces();
            Thread.sleep(20);
        }
    }

    /** Once compiled, it has no poll. */
    static long count(int rounds) {
        long sum = number;
        for (int i = 0; i < rounds; i++) sum = sum * 31 + (sum >>> 7) + i;
        return sum;
    }

    static void late() throws Exception {
        for (int i = 0; i < 20000; i++) number = count(100);
        Thread late = Threads.daemon("late", () -> {
            while (true) number = count(30000000);
        });
        long workedInWaits = 0;
        for (int round = 0; round < 12; round++) {
            for (Budget budget = new Budget(50); budget.remains(); ) spin(10);
            long before = Budget.nanosOf(late);
            Thread.getAllStackTraces();
            workedInWaits += Budget.nanosOf(late) - before;
        }
        Budget.report("late", workedInWaits);
    }

    static void reload() throws InterruptedException {
        Thread.sleep(50);
    }

    static void compute() {
        spin(50);
    }

    /** The monitor's holder sleeps for a second in all, and the other lock's computes for one. */
    static void holders() throws Exception {
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock(true);
        for (int i = 0; i < 2; i++) {
            Threads.start("reloader", () -> {
                for (int round = 0; round < 10; round++) {
                    synchronized (monitor) {
                        reload();
                    }
                    Thread.sleep(2);
                }
            });
            Threads.start("computer", () -> {
                for (int round = 0; round < 10; round++) {
                    lock.lock();
                    compute();
                    lock.unlock();
                }
            });
        }
        Threads.joinAll();
    }

    public static void main(String[] args) throws Exception {
        Stopped.class.getDeclaredMethod(args[0]).invoke(null);
    }
}
