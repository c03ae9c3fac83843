import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import sonde.Sonde;

/** Opens sonde's spans. Arguments: the part to run, and the run's options unless sonde launches it. */
public class Spanned {
    static final String TRACE = "0af7651916cd43dd8448eb211c80319c", SPAN = "b7ad6b7169203331";

    static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void inSlow() {
        for (int i = 0; i < 10; i++) pause(20);
    }

    static void inQuick() { pause(5); }
    static void inInner() { pause(50); }
    static void inNone() { pause(50); }
    static void inRunnable() { pause(50); }
    static void inCallable() { pause(50); }
    /** The longest, since the summary lists only a few places. */
    static void inExecutor() { pause(120); }

    static void requests(boolean slow) {
        for (int i = 0; i < (slow ? 1 : 40); i++) {
            try (Sonde.Span span = slow ? Sonde.span("request", TRACE, SPAN) : Sonde.span("request", "not hex", null)) {
                if (slow) inSlow();
                else inQuick();
                if (!slow) continue;
                try (Sonde.Span inner = Sonde.span("query")) {
                    inInner();
                }
            }
        }
        inNone();
    }

    static void together(boolean virtual) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            boolean slow = i == 0;
            Runnable task = () -> requests(slow);
            threads.add(virtual ? (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task) : new Thread(task));
            if (!virtual) threads.get(i).start();
        }
        for (Thread thread : threads) thread.join();
        Sonde.span("forgotten");
        pause(20);
    }

    static void platform() throws Exception { together(false); }
    static void virtual() throws Exception { together(true); }

    static void handed() throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        try (Sonde.Scope label = Sonde.label("tenant", "a"); Sonde.Span span = Sonde.span("request", TRACE, SPAN)) {
            pool.submit(Sonde.wrap((Runnable) Spanned::inRunnable)).get();
            pool.submit(Sonde.wrap((Callable<Integer>) () -> {
                inCallable();
                return 1;
            })).get();
            CompletableFuture.runAsync(Spanned::inExecutor, Sonde.wrap(pool)).get();
            pool.submit(Spanned::inNone).get();
        }
        try (Sonde.Span span = Sonde.span("request")) {
            pool.submit(Sonde.wrap((Runnable) () -> {
                for (int i = 0; i < 8; i++) inQuick();
            })).get();
        }
        pool.shutdown();
    }

    static void overlapping() throws Exception {
        Sonde.Span first = Sonde.span("first"), second = Sonde.span("second"), third = Sonde.span("third");
        first.close();
        inInner();
        Thread closer = new Thread(second::close);
        closer.start();
        closer.join();
        third.close();
        inNone();
    }

    static Object sink;

    /** Each has ids of its own, and several allocations that are sampled. */
    static void many() {
        for (int i = 1; i <= 30000; i++) {
            try (Sonde.Span span = Sonde.span("request", 1, i, i); Sonde.Scope label = Sonde.label("user", "u" + i % 1500)) {
                sink = new byte[20000];
            }
        }
        try (Sonde.Span span = Sonde.span("request", TRACE, SPAN)) {
            inSlow();
            sink = new byte[1 << 20];
        }
    }

    /** A wrapped task closes a span from outside it, and another opens one that outlives it. */
    static void acrossTasks() {
        Sonde.wrap((Runnable) Sonde.span("closed inside")::close).run();
        inNone();
        Sonde.Span[] opened = new Sonde.Span[1];
        Runnable task;
        try (Sonde.Span outer = Sonde.span("outer")) {
            task = Sonde.wrap((Runnable) () -> opened[0] = Sonde.span("opened inside"));
        }
        task.run();
        opened[0].close();
        inNone();
    }

    static void resumed() throws Exception {
        try (Sonde.Span span = Sonde.span("request")) {
            for (int i = 0; i < 2; i++) {
                Sonde.stop();
                Sonde.execute("resume,wall=2ms");
            }
        }
    }

    /** Spans end all the time, also while a loop begins its next file. */
    static void crowded() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(100);
        for (int i = 0; i < 10000; i++) {
            pool.execute(() -> {
                try (Sonde.Span span = Sonde.span("request")) {
                    pause(8);
                }
            });
        }
        pool.shutdown();
        pool.awaitTermination(1, TimeUnit.MINUTES);
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 1) Sonde.execute("start," + args[1]);
        Spanned.class.getDeclaredMethod(args[0]).invoke(null);
        if (args.length == 1) return;
        Sonde.stop();
        for (int i = 2; i < args.length; i++) Sonde.execute("dump," + args[i]);
    }
}
