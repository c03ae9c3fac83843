import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.regex.Pattern;

/** What the programs that use the jar share. A failed check ends the program. */
final class Check {
    static volatile Object sink;

    interface Action {
        void run() throws Exception;
    }

    private Check() {}

    static void that(boolean holds, String what) {
        if (!holds) throw new AssertionError(what);
    }

    static void equal(Object got, Object expected) {
        that(expected.equals(got), "got '" + got + "', not '" + expected + "'");
    }

    static void has(String text, String regex) {
        that(Pattern.compile(regex, Pattern.MULTILINE).matcher(text).find(), "no " + regex + " in " + text);
    }

    static void lacks(String text, String part) {
        that(!text.contains(part), part + " is in " + text);
    }

    static void thrown(Class<?> type, String regex, Action action) {
        try {
            action.run();
        } catch (Exception e) {
            equal(e.getClass(), type);
            has(String.valueOf(e.getMessage()), regex);
            return;
        }
        throw new AssertionError("no " + type);
    }

    static String read(String path) throws IOException {
        return new String(Files.readAllBytes(Paths.get(path)), StandardCharsets.ISO_8859_1);
    }

    /** Uses this much of the thread's CPU time, and allocates some megabytes. */
    static void burn(int millis) {
        for (int i = 0; i < 2000; i++) sink = new byte[4000];
        long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() + millis * 1000000L;
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end) {
            for (long until = System.nanoTime() + 10000000; System.nanoTime() < until; ) sink = null;
        }
    }

    // For telling two stretches of a profile apart.

    static void first() {
        burn(100);
    }

    static void second() {
        burn(100);
    }

    /** Waits about 50 ms for a monitor. */
    static void contend() throws InterruptedException {
        Object monitor = new Object();
        Thread waiter = new Thread(() -> {
            synchronized (monitor) {
                sink = monitor;
            }
        });
        synchronized (monitor) {
            waiter.start();
            while (waiter.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            Thread.sleep(50);
        }
        waiter.join();
    }
}
