import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

/** Unnamed virtual threads that stay parked: three quarters in an executor, the rest on their own. One is pinned. */
public class ManyVirtual {
    static class Pinning {
        static {
            LockSupport.parkNanos(Long.MAX_VALUE >> 8);
        }
    }

    static void inExecutor(CountDownLatch started) {
        started.countDown();
        while (true) LockSupport.park();
    }

    static void alone(CountDownLatch started) {
        started.countDown();
        while (true) LockSupport.park();
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]);
        CountDownLatch started = new CountDownLatch(count);
        ExecutorService executor = Threads.virtualExecutor();
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        ThreadFactory factory = (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
        for (int i = 0; i < count; i++) {
            if (i % 4 > 0) executor.execute(() -> inExecutor(started));
            else factory.newThread(() -> alone(started)).start();
        }
        started.await();
        Threads.virtual("stuck", Pinning::new);
        Thread.sleep(200);
        for (Life life = new Life(new String[0]); life.goesOn(); ) Thread.sleep(1000);
        executor.shutdown();
    }
}
