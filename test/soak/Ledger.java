import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import one.profiler.AsyncProfiler;

/** Loads the agent, and checks that what it holds between runs does not grow. Needs libledger.so preloaded. */
@SuppressWarnings("restricted")
final class Ledger {
    static final String[] KINDS = {"blocks", "bytes", "mapped pages", "descriptors", "timers", "threads"};
    static final long[] SLACK = {8, 32 << 10, 16, 4, 0, 0};
    static final AsyncProfiler PROFILER = AsyncProfiler.getInstance(System.getProperty("agent"));

    static {
        System.loadLibrary("ledger");
        Stresses.check(watch(), "the ledger cannot find the agent");
    }

    private static native boolean watch();

    private static native long held(int kind);

    /** Fails the first call that has not failed yet, among the first few that the agent now makes from each stack. */
    static native void failNext(int repeats, boolean andLater);

    /** Says if a call has failed. */
    static native boolean stopFailing();

    private static long ownThreads() {
        long count = 0;
        for (File task : new File("/proc/self/task").listFiles()) {
            try {
                if (Files.readAllLines(task.toPath().resolve("comm")).get(0).startsWith("sonde")) count++;
            } catch (IOException ended) {
                continue;
            }
        }
        return count;
    }

    /** Without the JVM's attach listeners: it loses one at each attach that follows the exit of a forked child. */
    private static long descriptors() throws IOException {
        Set<String> listeners = Files.readAllLines(Paths.get("/proc/self/net/unix"), StandardCharsets.ISO_8859_1).stream()
                .filter(line -> line.matches(".* 00010000 .*/\\.java_pid.*"))
                .map(line -> "socket:[" + line.split(" +")[6] + "]")
                .collect(Collectors.toSet());
        long count = 0;
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            try {
                if (!listeners.contains(Files.readSymbolicLink(descriptor.toPath()).toString())) count++;
            } catch (IOException closed) {
                continue;
            }
        }
        return count;
    }

    /** A stopped run keeps its data, so an empty one takes its place first. */
    static long[] read() throws IOException {
        PROFILER.execute("start,event=itimer,interval=100s");
        PROFILER.execute("stop");
        long timers = Files.readAllLines(Paths.get("/proc/self/timers")).stream().filter(line -> line.startsWith("ID")).count();
        return new long[] {held(0), held(1), held(2), descriptors(), timers, ownThreads()};
    }

    /** What is only on its way out is gone at a later look. */
    static void checkFlat(long[] before, String when) throws IOException, InterruptedException {
        Stresses.check(Boolean.getBoolean("allocatorFirst") || before[0] > 0 && before[2] > 0, "the ledger sees nothing; is it preloaded?");
        for (int look = 0; ; look++) {
            long[] now = read();
            int kind = 0;
            while (kind < now.length && now[kind] <= before[kind] + SLACK[kind]) kind++;
            if (kind == now.length) return;
            if (look == 30) {
                new ProcessBuilder("sh", "-c", "ls -l /proc/$PPID/fd").inheritIO().start().waitFor();
                Stresses.check(false, "a leak of " + KINDS[kind] + " " + when + ": " + Arrays.toString(KINDS)
                        + " went from " + Arrays.toString(before) + " to " + Arrays.toString(now));
            }
            Thread.sleep(100);
        }
    }
}
