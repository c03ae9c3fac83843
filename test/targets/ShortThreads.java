import java.util.concurrent.atomic.AtomicLong;

/** Thousands of threads that each run for 2 ms. */
public class ShortThreads {
    static final AtomicLong total = new AtomicLong();

    static void work() {
        total.addAndGet(Budget.burn(2));
    }

    public static void main(String[] args) throws InterruptedException {
        Budget.burn(50);
        for (int i = 0; i < 2000; i++) {
            Thread thread = new Thread(ShortThreads::work);
            thread.start();
            thread.join();
        }
        Budget.report("work", total.get());
    }
}
