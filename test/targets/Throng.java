import java.io.File;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;

/** Has 2,000 threads. Once the file "go" exists, every Nth of them works for 16 ms. */
public class Throng {
    static final int THREADS = 2000;

    static void work(Semaphore turn, CountDownLatch done) {
        turn.acquireUninterruptibly();
        Budget.burn(16);
        done.countDown();
        turn.acquireUninterruptibly();
    }

    public static void main(String[] args) throws Exception {
        int step = Integer.parseInt(args[0]);
        Budget.burn(20);
        Semaphore[] turns = new Semaphore[THREADS];
        CountDownLatch done = new CountDownLatch(THREADS / step);
        for (int i = 0; i < THREADS; i++) {
            Semaphore turn = turns[i] = new Semaphore(0);
            Thread thread = new Thread(null, () -> work(turn, done), "member", 256 << 10);
            thread.setDaemon(true);
            thread.start();
        }
        Life life = new Life(new String[0]);
        while (life.goesOn() && !new File("go").exists()) Thread.sleep(10);
        for (int i = 0; i < THREADS; i += step) turns[i].release();
        done.await();
        System.out.println("done");
        while (life.goesOn()) Thread.sleep(1000);
    }
}
