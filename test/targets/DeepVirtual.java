import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** A virtual thread that parks 300 frames deep and then works, with only its top frames thawed. */
public class DeepVirtual {
    static final ReentrantLock LOCK = new ReentrantLock();
    static final Object MONITOR = new Object();
    static Object sink;

    static void compute() {
        long x = 0;
        for (int i = 0; i < 300000; i++) x = x * 31 + (x >>> 7) + i;
        Budget.sink = x;
    }

    static void allocate() {
        for (int i = 0; i < 200; i++) sink = new byte[1000];
    }

    static void contend() {
        LOCK.lock();
        LOCK.unlock();
        synchronized (MONITOR) {
            Budget.sink++;
        }
    }

    static int down(int depth, int works) {
        if (depth > 1) return down(depth - 1, works) + 1;
        for (int i = 0; i < works; i++) {
            LockSupport.parkNanos(1000);
            compute();
            allocate();
            contend();
        }
        return 0;
    }

    static void task(Life life) {
        for (int i = 0; i < 200; i++) down(300, 0);
        while (life.goesOn()) down(300, 5);
    }

    public static void main(String[] args) throws Exception {
        Life life = new Life(args);
        Thread task = Threads.virtual("deep", () -> task(life));
        while (task.isAlive()) {
            Contention.with(LOCK, () -> Thread.sleep(15));
            synchronized (MONITOR) {
                Thread.sleep(15);
            }
            Thread.sleep(60);
        }
    }
}
