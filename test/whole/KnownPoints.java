import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.sql.Statement;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Reaches point() through H2, streams, method handles and reflection, lingers there, and at the end writes the JVM's
 * own traces of it to traces.txt, as collapsed stacks with lines. It needs -XX:+ShowHiddenFrames.
 */
public class KnownPoints {
    private static final Set<String> traces = new HashSet<>();
    private static long visits;
    static volatile int sink;

    static void keep(StackTraceElement[] frames) {
        StringBuilder trace = new StringBuilder();
        for (int i = frames.length - 1; i > 0; i--) {
            trace.append(frames[i].getClassName()).append('.').append(frames[i].getMethodName());
            trace.append(frames[i].getLineNumber() > 0 ? ":" + frames[i].getLineNumber() : "").append(';');
        }
        traces.add(trace.toString());
    }

    /** Most visits pass at once, so that the callers get compiled. */
    public static int point(int value) {
        if (++visits % 101 != 0) return value;
        keep(new Throwable().getStackTrace());
        linger();
        return value;
    }

    static void linger() {
        for (long end = System.nanoTime() + 1_000_000; System.nanoTime() < end;)
            for (int i = 0; i < 20000; i++) sink++;
    }

    static void throughJdk(MethodHandle handle, int round) throws Throwable {
        Stream.iterate(round, n -> n + 1).limit(50).flatMap(n -> Stream.of(point(n), n))
                .sorted((a, b) -> point(b - a)).forEach(KnownPoints::point);
        new TreeMap<>(Collections.singletonMap(0, 0)).computeIfAbsent(round, KnownPoints::point);
        for (int i = 0; i < 50; i++) {
            sink += (int) handle.invokeExact(i);
            sink += (Integer) KnownPoints.class.getMethod("point", int.class).invoke(null, i);
        }
    }

    public static void main(String[] args) throws Throwable {
        MethodHandle one = MethodHandles.lookup().findStatic(KnownPoints.class, "point", MethodType.methodType(int.class, int.class));
        MethodHandle twice = MethodHandles.filterReturnValue(one, one);
        Statement sql = H2Queries.fill();
        sql.execute("create alias point for 'KnownPoints.point'");
        int round = 0;
        for (Life life = new Life(args); life.goesOn(); round++) {
            throughJdk(twice, round);
            sql.execute("select point(max(point(amount))), (select count(*) from customers c where c.id = point(o.customer))"
                    + " from orders o where customer = " + round % 500 + " and point(id) > 0 group by customer");
            sql.execute("update orders set amount = point(amount) + 1 where customer = " + round % 500);
        }
        Files.write(Paths.get("traces.txt"), traces);
    }
}
