import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import sonde.Sonde;

/** Works under labels, in methods whose names say which are in force. The first argument names the part. */
public class Labelled {
    static final String ODD = "</script>\"\\,;\n\u00e9\ud83d\ude00";
    static final ReentrantLock LOCK = new ReentrantLock();
    static final Queue<Object> KEPT = new ConcurrentLinkedQueue<>();
    static final AtomicInteger MOVES = new AtomicInteger();

    public static void main(String[] args) throws Exception {
        Labelled.class.getDeclaredMethod(args[0]).invoke(null);
    }

    static void work() {
        String carrier = Thread.currentThread().toString();
        for (long end = System.nanoTime() + 500000; System.nanoTime() < end; ) Check.sink = new byte[200];
        KEPT.add(new byte[20000]);
        Thread.yield();
        LOCK.lock();
        LockSupport.parkNanos(300000);
        LOCK.unlock();
        if (!carrier.equals(Thread.currentThread().toString())) MOVES.incrementAndGet();
    }

    static void inOuter() {
        work();
    }

    static void inInner() {
        work();
    }

    static void inHidden() {
        work();
    }

    static void inNone() {
        work();
    }

    static void rounds(String team) {
        for (int round = 0; round < 8; round++) {
            try (Sonde.Scope whose = Sonde.label("team", team); Sonde.Scope outer = Sonde.label("kind", "outer")) {
                try (Sonde.Scope inner = Sonde.label("kind", "inner")) {
                    inInner();
                }
                try (Sonde.Scope hidden = Sonde.label("kind", null)) {
                    inHidden();
                }
                inOuter();
            }
            inNone();
        }
    }

    static void red() {
        rounds("red");
    }

    static void blue() {
        rounds("blue");
    }

    static Thread start(boolean virtual, Runnable task) throws Exception {
        if (virtual) return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        Thread thread = new Thread(task);
        thread.start();
        return thread;
    }

    static void crowd(boolean virtual) throws Exception {
        boolean hasLive = !System.getProperty("java.version").startsWith("1.");
        Sonde.execute("start,event=cpu,interval=1ms,wall=5ms,lock=0,alloc=64k,file=out.jfr" + (hasLive ? ",all" : ""));
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 24; i++) threads.add(start(virtual, i % 2 == 0 ? Labelled::red : Labelled::blue));
        for (int i = 0; i < threads.size(); i++) {
            threads.get(i).join(50);
            if (i < 8) System.gc();
        }
        for (Thread thread : threads) thread.join();
        System.gc();
        Sonde.stop();
        System.out.println("fact moves " + MOVES);
    }

    static void platform() throws Exception {
        crowd(false);
    }

    static void virtual() throws Exception {
        crowd(true);
    }

    static void waitForEnd(CountDownLatch waiting) {
        waiting.countDown();
        while (true) LockSupport.park();
    }

    /** Its threads have their labels before any run, and more of them than the board's first level holds. */
    static void waiting() throws Exception {
        CountDownLatch waiting = new CountDownLatch(5001);
        for (int i = 0; i <= 5000; i++) {
            String kind = i == 0 ? "platform" : "virtual";
            start(i > 0, () -> {
                try (Sonde.Scope scope = Sonde.label("kind", kind)) {
                    waitForEnd(waiting);
                }
            });
        }
        waiting.await();
        System.out.println("ready");
        while (!new File("go").exists()) Thread.sleep(20);
        System.exit(0);
    }

    static void formats() throws Exception {
        Sonde.execute("start,interval=1ms,file=out.jfr");
        try (Sonde.Scope a = Sonde.label("endpoint", "/checkout"); Sonde.Scope b = Sonde.label("category", "main")) {
            Check.first();
        }
        try (Sonde.Scope a = Sonde.label("endpoint", ODD); Sonde.Scope b = Sonde.label(ODD, "x")) {
            Check.second();
        }
        Sonde.stop();
        for (String file : "out.pb.gz out.otlp out.html out.collapsed out.speedscope.json".split(" ")) {
            Sonde.execute("file=" + file);
        }
        Sonde.execute("labels,file=labelled.collapsed");
        Sonde.execute("group=endpoint,file=grouped.collapsed");
        Sonde.execute("include=endpoint=/check*,file=included.collapsed");
    }

    static void many() throws Exception {
        Sonde.execute("start,interval=1ms");
        for (int i = 0; i < 3000; i++) Sonde.label("id", "request " + i).close();
        try (Sonde.Scope a = Sonde.label("id", "request 999"); Sonde.Scope b = Sonde.label("endpoint", "new")) {
            Check.first();
        }
        for (int i = 0; i < 100; i++) Sonde.label("key " + i, "v").close();
        try (Sonde.Scope a = Sonde.label("id", "request 1000"); Sonde.Scope b = Sonde.label("key 99", "v")) {
            Check.second();
        }
        Sonde.execute("stop,labels,file=out.collapsed");
    }

    static void misuse() throws Exception {
        Sonde.execute("start,interval=1ms");
        Sonde.label(null, "v").close();
        Sonde.label("", "v").close();
        Sonde.Scope old = Sonde.label("kind", "old");
        old.close();
        Sonde.Scope handed = Sonde.label("kind", "new");
        old.close();
        Check.first();
        start(false, handed::close).join();
        Check.second();
        Sonde.execute("stop,labels,file=out.collapsed");
    }

    static native void withLabel(String library, Runnable task);

    /** The C label comes from another copy of the library. */
    @SuppressWarnings("restricted")
    static void shared() throws Exception {
        System.loadLibrary("labelling");
        Sonde.execute("start,event=wall,interval=5ms");
        for (boolean virtual : new boolean[] {false, true}) {
            start(virtual, () -> {
                try (Sonde.Scope a = Sonde.label("side", "java"); Sonde.Scope b = Sonde.label("virtual", "" + virtual)) {
                    withLabel(System.getProperty("other"), () -> inInner(50));
                    inOuter(50);
                }
            }).join();
        }
        Sonde.execute("stop,labels,file=out.collapsed");
    }

    static void inInner(int millis) {
        pause(millis);
    }

    static void inOuter(int millis) {
        pause(millis);
    }

    static void pause(int millis) {
        for (long end = System.nanoTime() + millis * 1000000L; System.nanoTime() < end; ) LockSupport.parkNanos(20000000);
    }

    static void unloadable() {
        try (Sonde.Scope scope = Sonde.label("kind", "any")) {
            System.out.println("it went on");
        }
    }
}
