import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Calls whose number, ends and durations are known. The argument names the part to run. */
public class Traced {
    static volatile long sink;

    static final class Service implements Supplier<String> {
        static long call(int i, double unused) throws InterruptedException {
            Thread.sleep(2);
            if (i % 2 == 1) throw new IllegalStateException("timeout");
            return i;
        }

        static int recovers() {
            try {
                throw new IllegalStateException();
            } catch (IllegalStateException expected) {
                return 1;
            }
        }

        static int descend(int depth) {
            return depth == 0 ? 0 : 1 + descend(depth - 1);
        }

        static void stuck(int depth, CountDownLatch arrived) throws InterruptedException {
            if (depth > 0) stuck(depth - 1, arrived);
            arrived.countDown();
            Thread.sleep(Long.MAX_VALUE);
        }

        static void tiny() {
            sink++;
        }

        @Override
        public String get() {
            return "through a bridge";
        }
    }

    static class Base {
        Base(Object part, boolean fails) {
            if (fails) throw new IllegalArgumentException();
        }
    }

    static final class Made extends Base {
        Made(int i) {
            super(i % 2 == 0 ? new StringBuilder() : new Base(null, false), i == 9);
            if (i >= 7) throw new IllegalArgumentException();
        }
    }

    public static final class Plugin implements Runnable {
        @Override
        public void run() {}
    }

    /** It asks its parent for nothing but java.*, as OSGi's loaders do. */
    static final class Strict extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith("java.")) return Class.forName(name, false, null);
            if (!name.equals("Traced$Plugin")) throw new ClassNotFoundException(name);
            try (InputStream in = Traced.class.getResourceAsStream(name + ".class")) {
                byte[] bytes = new byte[1 << 12];
                return defineClass(name, bytes, 0, in.read(bytes));
            } catch (java.io.IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    static void outcomes() throws Exception {
        int caught = 0;
        for (int i = 0; i < 30; i++) {
            try {
                sink += Service.call(i, 0) + Service.recovers();
            } catch (IllegalStateException e) {
                if (e.getStackTrace()[0].getMethodName().equals("call")) caught++;
            }
        }
        for (int i = 0; i < 10; i++) {
            try {
                new Made(i);
            } catch (IllegalArgumentException e) {
                caught++;
            }
        }
        Budget.report("caught", caught);
        sink += Service.descend(9) + ((Supplier<?>) new Service()).get().hashCode();
        for (int i = 0; i < 100000; i++) Service.tiny();
        ((Runnable) new Strict().loadClass("Traced$Plugin").getConstructor().newInstance()).run();
        sink += java.sql.Time.valueOf("12:00:00").getTime();
        CountDownLatch arrived = new CountDownLatch(1);
        Threads.daemon("stuck", () -> Service.stuck(1, arrived));
        arrived.await();
        Thread.sleep(50);
    }

    static long spin(long nanos) {
        long start = System.nanoTime(), now;
        while ((now = System.nanoTime()) - start < nanos) continue;
        return now - start;
    }

    /** A call's true time lies between the one that it measures and the one that its caller does. */
    static void percentiles() {
        long[] inside = new long[2000], outside = new long[2000];
        for (int i = 0; i < inside.length; i++) {
            long start = System.nanoTime();
            inside[i] = spin(i == 7 ? 40_000_000 : i % 200 == 0 ? 15_000_000 : 100_000 + i * 100);
            outside[i] = System.nanoTime() - start;
        }
        Arrays.sort(inside);
        Arrays.sort(outside);
        for (int rank : new int[] {1000, 1800, 1980, 1998, 2000}) {
            Budget.report("inside" + rank, inside[rank - 1]);
            Budget.report("outside" + rank, outside[rank - 1]);
        }
    }

    static final Object MONITOR = new Object();
    static final ReentrantLock LOCK = new ReentrantLock();

    static void enterMonitor() {
        synchronized (MONITOR) {
            sink++;
        }
    }

    static void takeLock() {
        LOCK.lock();
        LOCK.unlock();
    }

    /** A slow one computes for 30 ms, sleeps for 60, waits for two locks for 60 each, and reads for 90. */
    static void request(boolean slow, Pipe pipe, CountDownLatch begun) throws Exception {
        if (!slow) {
            usualWork();
            return;
        }
        Budget.burn(30);
        Thread.sleep(60);
        begun.countDown();
        enterMonitor();
        takeLock();
        pipe.source().read(ByteBuffer.allocate(1));
    }

    static void usualWork() throws InterruptedException {
        Thread.sleep(2);
    }

    static void causes() throws Exception {
        Pipe pipe = Pipe.open();
        for (int round = 0; round < 5; round++) {
            CountDownLatch held = new CountDownLatch(1), begun = new CountDownLatch(1);
            Threads.daemon("holder", () -> {
                LOCK.lock();
                synchronized (MONITOR) {
                    held.countDown();
                    begun.await();
                    Thread.sleep(60);
                }
                Thread.sleep(60);
                LOCK.unlock();
                Thread.sleep(90);
                pipe.sink().write(ByteBuffer.allocate(1));
            });
            held.await();
            for (int i = 0; i <= 20; i++) request(i == 20, pipe, begun);
        }
    }

    static void slowWait() throws InterruptedException {
        for (int i = 0; i < 10; i++) Thread.sleep(20);
    }

    static void handle(boolean slow) throws InterruptedException {
        if (slow) slowWait();
        else usualWork();
    }

    static void virtual() throws Exception {
        System.setProperty("virtual", "true");
        for (int i = 0; i < 8; i++) {
            boolean slow = i < 2;
            Threads.start("", () -> {
                for (int call = 0; call < (slow ? 2 : 100); call++) handle(slow);
            });
        }
        Threads.joinAll();
        CountDownLatch arrived = new CountDownLatch(1);
        Threads.virtual("", () -> Service.stuck(0, arrived));
        arrived.await();
        Thread.sleep(100);
    }

    /** Until it is killed. */
    static void busy() {
        System.out.println("ready");
        for (; ; ) Service.tiny();
    }

    public static void main(String[] args) throws Exception {
        Traced.class.getDeclaredMethod(args[0]).invoke(null);
    }
}
