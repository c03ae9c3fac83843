import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Wakes one of a quiet crowd now and then. Each works briefly, and waits again in a frame of the same size.
 */
public class Rota {
    static final Semaphore TURN = new Semaphore(0), NEVER = new Semaphore(0);
    static final AtomicLong WORKED = new AtomicLong(), MOVED_AT = new AtomicLong(), MOVED = new AtomicLong();

    static void before() throws InterruptedException {
        TURN.acquire();
    }

    static void after() throws InterruptedException {
        NEVER.acquire();
    }

    static void member(long nanos) throws InterruptedException {
        before();
        if (nanos > 0)
            WORKED.addAndGet(Bursts.spin(nanos));
        MOVED_AT.addAndGet(System.nanoTime());
        MOVED.incrementAndGet();
        after();
    }

    /** Arguments: turns, milliseconds between them, and microseconds of work in each. */
    public static void main(String[] args) throws Exception {
        long nanos = Long.parseLong(args[2]) * 1000;
        for (int i = 0; i < 400; i++)
            Threads.daemon("member", () -> member(nanos));
        for (int turns = Integer.parseInt(args[0]); turns > 0; turns--) {
            Thread.sleep(Long.parseLong(args[1]));
            TURN.release();
        }
        Thread.sleep(20);
        Budget.report("worked", WORKED.get());
        Budget.report("after", MOVED.get() * System.nanoTime() - MOVED_AT.get());
    }
}
