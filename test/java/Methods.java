import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.locks.LockSupport;
import javax.management.JMX;
import javax.management.ObjectName;
import one.profiler.AsyncProfiler;
import one.profiler.AsyncProfilerMXBean;
import one.profiler.Counter;
import one.profiler.Events;
import sonde.Sonde;

/** Calls each method of the jar. The arguments name the parts to run. */
public class Methods {
    public static void main(String[] args) throws Exception {
        for (String part : args) Methods.class.getDeclaredMethod(part).invoke(null);
    }

    static long sum(String collapsed, String part) {
        long sum = 0;
        for (String line : collapsed.split("\n")) {
            if (line.contains(part)) sum += Long.parseLong(line.substring(line.lastIndexOf(' ') + 1));
        }
        return sum;
    }

    static void drive(AsyncProfilerMXBean profiler) throws Exception {
        Check.equal(profiler.getVersion(), "4.5");
        profiler.start(Events.CTIMER, 20000000);
        Check.first();
        profiler.stop();
        profiler.resume(Events.CTIMER, 20000000);
        Check.second();
        profiler.stop();
        String counts = profiler.dumpCollapsed(Counter.SAMPLES);
        Check.that(sum(counts, "Check.first") >= 3 && sum(counts, "Check.second") >= 3, counts);
        Check.equal(profiler.getSamples(), sum(counts, " "));
        Check.equal(Math.round(sum(profiler.dumpCollapsed(Counter.TOTAL), " ") / 2e7), profiler.getSamples());
        Check.has(profiler.dumpTraces(0), "Check\\.first");
        Check.that(profiler.dumpTraces(1).length() < profiler.dumpTraces(0).length(), "traces has no limit");
        Check.that(profiler.dumpFlat(1).length() < profiler.dumpTraces(0).length(), "flat has stacks");
        profiler.execute("otlp,total,file=saved.otlp");
        Files.write(Paths.get("returned.otlp"), profiler.dumpOtlp(Counter.TOTAL));

        profiler.start(Events.ALLOC, 16384);
        Check.first();
        profiler.stop();
        long allocations = sum(profiler.dumpCollapsed(Counter.SAMPLES), "byte[]");
        boolean byTlab = profiler.dumpFlat(1).contains("engine tlab");
        Check.that(allocations > (byTlab ? 0 : 200) && allocations < 1000, allocations + " samples of 8 MB");
        profiler.start(Events.LOCK, 0);
        Check.contend();
        profiler.stop();
        Check.that(sum(profiler.dumpCollapsed(Counter.TOTAL), "java.lang.Object") >= 45000000, "the wait is missing");
    }

    static void direct() throws Exception {
        drive(AsyncProfiler.getInstance());
    }

    static void bean() throws Exception {
        drive(JMX.newMXBeanProxy(ManagementFactory.getPlatformMBeanServer(),
                new ObjectName("one.profiler:type=AsyncProfiler"), AsyncProfilerMXBean.class));
    }

    static void mistakes() throws Exception {
        AsyncProfiler profiler = AsyncProfiler.getInstance();
        Check.equal(profiler.getSamples(), 0L);
        profiler.addThread(Thread.currentThread());
        Check.thrown(IllegalStateException.class, "\\AProfiler has not started\\z", () -> profiler.dumpFlat(0));
        Check.thrown(IllegalArgumentException.class, "interval: '\u00e9\ud83d\ude00'", () -> profiler.execute("start,interval=\u00e9\ud83d\ude00"));
        Check.thrown(IllegalArgumentException.class, "interval", () -> profiler.start("cpu", -1));
        Check.thrown(IllegalStateException.class, "nonsense", () -> profiler.start("nonsense", 0));
        Check.thrown(NullPointerException.class, "", () -> profiler.execute(null));
        Check.thrown(NullPointerException.class, "", () -> profiler.start(null, 0));
        Check.thrown(IllegalStateException.class, "/missing/", () -> profiler.execute("start,file=/missing/out.jfr"));
        profiler.start("cpu", 0);
        Check.thrown(IllegalStateException.class, "\\AProfiler already started\\z", () -> profiler.start("cpu", 0));
        Check.thrown(IOException.class, "/missing/", () -> profiler.execute("stop,file=/missing/out.html"));
        Check.thrown(IllegalArgumentException.class, "file", () -> Sonde.executeForBytes("stop,file=out.otlp"));
        profiler.stop();
    }

    static void threads() throws Exception {
        Thread parked = new Thread(() -> {
            while (true) LockSupport.park();
        }, "parked \ud83d\ude00");
        parked.setDaemon(true);
        parked.start();
        Sonde.execute("start,event=wall,interval=5ms,threads,filter");
        Sonde.addThread(new Thread());
        Thread.sleep(50);
        Check.equal(Sonde.execute("collapsed"), "");
        Sonde.addThread(parked);
        while (!Sonde.execute("collapsed").contains("[parked \ud83d\ude00 tid=")) Thread.sleep(10);
        Sonde.removeThread(parked);
        Sonde.addThread(Thread.currentThread());
        while (sum(Sonde.execute("collapsed"), "[main tid=") < 5) Thread.sleep(10);
        long whenRemoved = sum(Sonde.execute("collapsed"), "[parked ");
        while (sum(Sonde.execute("collapsed"), "[main tid=") < 20) Thread.sleep(10);
        String all = Sonde.execute("stop,collapsed");
        Check.equal(sum(all, "[parked "), whenRemoved);
        Check.equal(sum(all, "[parked ") + sum(all, "[main tid="), sum(all, " "));

        Sonde.execute("start,event=wall,interval=5ms,threads,filter");
        Thread.sleep(50);
        Check.equal(Sonde.execute("stop,collapsed"), "");
    }

    /** A dump ends the chunk, so that the file so far never changes again. */
    static void chunks() throws Exception {
        Sonde.execute("start,file=chunks.jfr");
        Check.first();
        Check.equal(Sonde.execute("dump,jfr"), "");
        String sofar = Check.read("chunks.jfr");
        Check.has(sofar, "first");
        Check.second();
        Sonde.stop();
        Check.that(Check.read("chunks.jfr").startsWith(sofar.substring(0, 68)), "the first chunk's header changed");
    }

    /** Prints the copies of the library that are loaded. */
    static void where() throws Exception {
        Check.equal(AsyncProfiler.getInstance().getVersion(), "4.5");
        Files.readAllLines(Paths.get("/proc/self/maps")).stream().filter(line -> line.matches(".*/lib(sonde|async|own).*"))
                .map(line -> line.substring(line.indexOf('/'))).distinct().forEach(System.out::println);
    }

    static void leave() throws Exception {
        Sonde.execute("start,event=cpu,wall,lock,file=left.collapsed");
        Check.first();
    }

    static void burn() {
        Check.first();
    }

    static void exit() {
        System.exit(0);
    }
}
