import java.util.ArrayList;
import java.util.List;

/** Virtual threads that do little but yield. Prints the nanoseconds of the fastest of several batches. */
public class Yields {
    static volatile long sink;

    static void work(int depth) {
        if (depth > 0) {
            work(depth - 1);
            return;
        }
        for (int i = 0; i < 10000; i++) {
            sink = i;
            Thread.yield();
        }
    }

    public static void main(String[] args) throws Exception {
        List<Long> times = new ArrayList<>();
        for (int batch = 0; batch < 25; batch++) {
            long start = System.nanoTime();
            List<Thread> threads = new ArrayList<>();
            Runnable task = () -> work(10);
            for (int i = 0; i < 50; i++) threads.add((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task));
            for (Thread thread : threads) thread.join();
            times.add(System.nanoTime() - start);
        }
        System.out.println("fastest " + java.util.Collections.min(times));
    }
}
