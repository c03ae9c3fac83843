import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** For each kind of lock, one thread holds it while another times its wait. A pool idles meanwhile. */
public class Contention {
    static final class Guard {}

    interface Section {
        void run(Threads.Task inside) throws Exception;
    }

    static final Guard GUARD = new Guard();
    static final Semaphore PERMIT = new Semaphore(1);
    static final ReentrantLock LOCK = new ReentrantLock();
    static final ReentrantReadWriteLock SHARED = new ReentrantReadWriteLock();

    static void monitor(Threads.Task inside) throws Exception {
        synchronized (GUARD) {
            inside.run();
        }
    }

    static void with(Lock lock, Threads.Task inside) throws Exception {
        lock.lock();
        inside.run();
        lock.unlock();
    }

    static void semaphore(Threads.Task inside) throws Exception {
        PERMIT.acquire();
        inside.run();
        PERMIT.release();
    }

    static void waiter(Section section, AtomicLong waited) throws Exception {
        long start = System.nanoTime();
        section.run(() -> waited.addAndGet(System.nanoTime() - start));
    }

    static void contend(String kind, Section holding, Section waiting, int rounds, long nanos) throws Exception {
        AtomicLong waited = new AtomicLong();
        Semaphore taken = new Semaphore(0), done = new Semaphore(0);
        CountDownLatch ended = new CountDownLatch(1);
        Threads.daemon(kind + "-holder", () -> {
            for (int i = 0; i < rounds; i++) {
                holding.run(() -> {
                    taken.release();
                    Bursts.rest(nanos);
                });
                done.acquire();
            }
            ended.countDown();
        });
        Threads.start(kind + "-waiter", () -> {
            for (int i = 0; i < rounds; i++) {
                taken.acquire();
                waiter(waiting, waited);
                done.release();
            }
        });
        ended.await();
        Threads.joinAll();
        Budget.report(kind, waited.get());
    }

    /** Arguments: rounds, and microseconds of each. */
    public static void main(String[] args) throws Exception {
        int rounds = Integer.parseInt(args[0]);
        long nanos = Long.parseLong(args[1]) * 1000;
        ExecutorService idle = Executors.newFixedThreadPool(2);
        idle.submit(() -> {}).get();
        contend("monitor", Contention::monitor, Contention::monitor, rounds, nanos);
        contend("reentrant", inside -> with(LOCK, inside), inside -> with(LOCK, inside), rounds, nanos);
        contend("read", inside -> with(SHARED.writeLock(), inside), inside -> with(SHARED.readLock(), inside), rounds, nanos);
        contend("semaphore", Contention::semaphore, Contention::semaphore, rounds, nanos);
        idle.shutdown();
    }
}
