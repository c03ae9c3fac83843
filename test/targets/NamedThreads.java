import java.util.concurrent.CountDownLatch;

/** Threads whose names the kernel would cut short, or that a writer could trip over. */
public class NamedThreads {
    static final String[] AWKWARD = {"semi;colon", "new\nline", "</script><b>", "emoji \uD83D\uDD25 fire"};

    static void early() {
        Budget.burn(50);
    }

    static void awkward() {
        Budget.burn(50);
    }

    static void renamed(CountDownLatch finished) {
        Budget.burn(30);
        Thread.currentThread().setName("the name that it gave itself");
        Budget.burn(30);
        finished.countDown();
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void runAs(String name, Runnable work) throws InterruptedException {
        Thread thread = new Thread(work, name);
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws InterruptedException {
        runAs("a thread that ends early", NamedThreads::early);
        for (String name : AWKWARD) runAs(name, NamedThreads::awkward);
        CountDownLatch finished = new CountDownLatch(1);
        Thread survivor = new Thread(() -> renamed(finished), "the name that it was given");
        survivor.setDaemon(true);
        survivor.start();
        finished.await();
    }
}
