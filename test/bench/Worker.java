import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Statement;
import java.util.Arrays;
import java.util.concurrent.Callable;

/**
 * Warms up, prints its thread's id, and then does the same short slice of work for each line that it reads.
 * It answers with the nanoseconds taken or, for stalls, taken from it.
 *
 * <p>Arguments: stalls DEPTH, h2, or javac and its own.
 */
public class Worker {
    private static final int SLICE_MILLIS = Integer.getInteger("slice", 250);
    private static final long WARM_UP_NANOS = 15_000_000_000L;

    private static long nanosFor(int repeats, Callable<?> job) throws Exception {
        long start = System.nanoTime();
        for (int i = 0; i < repeats; i++) job.call();
        return System.nanoTime() - start;
    }

    private static Callable<Long> sliceOf(Callable<?> job) throws Exception {
        for (long spent = 0; spent < WARM_UP_NANOS; ) spent += nanosFor(1, job);
        int repeats = (int) (SLICE_MILLIS * 1_000_000L * 10 / nanosFor(10, job)) + 1;
        return () -> nanosFor(repeats, job);
    }

    private static Callable<Long> prepare(String[] args) throws Exception {
        if (args[0].equals("stalls")) {
            int depth = Integer.parseInt(args[1]);
            Stalls.during(1000, depth);
            return () -> Stalls.during(SLICE_MILLIS, depth);
        }
        if (args[0].equals("h2")) {
            Statement sql = H2Queries.fill();
            return sliceOf(() -> H2Queries.round(sql, 42));
        }
        return sliceOf(() -> {
            if (com.sun.tools.javac.Main.compile(Arrays.copyOfRange(args, 1, args.length)) != 0)
                throw new IllegalStateException("javac failed");
            return null;
        });
    }

    public static void main(String[] args) throws Exception {
        Callable<Long> slice = prepare(args);
        System.out.println(Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName());
        BufferedReader cues = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        while (cues.readLine() != null) System.out.println(slice.call());
    }
}
