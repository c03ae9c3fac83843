import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import one.profiler.AsyncProfiler;
import one.profiler.Counter;

/**
 * Says what the programs that embed async-profiler say, and checks the replies. The test reads the files. The
 * first argument is a library for getInstance, or "-"; the others name the programs.
 */
public class Callers {
    static AsyncProfiler profiler;

    public static void main(String[] args) throws Exception {
        profiler = args[0].equals("-") ? AsyncProfiler.getInstance() : AsyncProfiler.getInstance(args[0]);
        for (int i = 1; i < args.length; i++) Callers.class.getDeclaredMethod(args[i]).invoke(null);
    }

    static void flink() throws Exception {
        for (String event : new String[] {"cpu", "alloc", "lock", "wall", "itimer"}) {
            Check.has(profiler.execute("start,event=" + event), "\\AProfiling started");
            if (event.equals("lock")) Check.contend();
            else Check.burn(event.equals("wall") ? 200 : 100);
            Check.has(profiler.execute("stop,file=flink-" + event + ".html"), "\\AOK");
        }
    }

    static void cassandra() throws Exception {
        for (String format : new String[] {"flat", "traces", "flamegraph", "tree"}) {
            profiler.execute("start," + format + ",event=cpu,timeout=600,file=unused.txt");
            Check.has(profiler.execute("status"), "Profiling is running");
            Check.first();
            Check.equal(profiler.execute("stop,file=cassandra-" + format + ".collapsed"), "OK");
            Check.lacks(profiler.execute("status"), "Profiling is running");
        }
        profiler.execute("start,jfr,event=cpu,alloc,lock,wall,timeout=600,file=cassandra.jfr");
        Check.first();
        Check.contend();
        profiler.execute("stop,file=cassandra.jfr");

        profiler.execute("start,collapsed,event=cpu,timeout=1,file=timed-out.txt");
        Check.first();
        while (profiler.execute("status").contains("Profiling is running")) Thread.sleep(20);
        Check.has(Check.read("timed-out.txt"), ";Check\\.first;.* \\d+$");
    }

    /** Copies what is new, and checks that the copy is whole chunks and equals the file. */
    private static void copy(InputStream in, ByteArrayOutputStream copy) throws IOException {
        byte[] buffer = new byte[1 << 16];
        for (int size; (size = in.read(buffer)) > 0; ) copy.write(buffer, 0, size);
        ByteBuffer chunks = ByteBuffer.wrap(copy.toByteArray());
        int at = 0;
        for (; at < chunks.limit(); at += (int) chunks.getLong(at + 8)) Check.equal(chunks.getInt(at), 0x464c5200);
        Check.equal(at, chunks.limit());
        Check.that(Arrays.equals(chunks.array(), Files.readAllBytes(Paths.get("spark.jfr"))), "it was rewritten");
    }

    static void spark() throws Exception {
        String tail = ",event=wall,interval=10ms,alloc=2m,lock=10ms,chunktime=300s,file=spark.jfr";
        ByteArrayOutputStream copy = new ByteArrayOutputStream();
        profiler.execute("start" + tail);
        try (InputStream in = new FileInputStream("spark.jfr")) {
            for (int round = 0; round < 3; round++) {
                if (round == 0) Check.first();
                if (round == 2) Check.second();
                int before = copy.size();
                Check.equal(profiler.execute("stop" + tail), "");
                Check.equal(profiler.execute("dump" + tail), "");
                copy(in, copy);
                Check.that(copy.size() > before, "nothing was added");
                if (round < 2) profiler.execute("resume" + tail);
            }
            profiler.execute("stop" + tail);
            copy(in, copy);
        }
        Files.write(Paths.get("spark-copy.jfr"), copy.toByteArray());
        profiler.execute("collapsed,file=spark-whole.txt");
    }

    static void pyroscope() throws Exception {
        for (int period = 1; period <= 2; period++) {
            profiler.execute("start,event=itimer,alloc=512k,lock=10ms,interval=10000000,file=period.jfr,"
                    + "loglevel=error,jstackdepth=2048");
            if (period == 1) Check.first();
            else Check.second();
            profiler.stop();
            Files.write(Paths.get("pyroscope-" + period + ".jfr"), Files.readAllBytes(Paths.get("period.jfr")));
        }
        profiler.start("itimer", 10000000);
        Check.first();
        profiler.stop();
        Check.has(profiler.dumpCollapsed(Counter.SAMPLES), "^Callers\\.main;.*;Check\\.first;.* \\d+$");
    }

    private static Thread waiting(String name, CountDownLatch end) {
        Thread thread = new Thread(() -> {
            try {
                end.await();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }, name);
        thread.start();
        return thread;
    }

    static void lucko() throws Exception {
        String events = profiler.execute("list");
        for (String event : new String[] {"wall", "alloc", "lock"}) Check.has(events, "^  " + event + "$");
        Check.has(profiler.getVersion(), "\\A4\\.5\\z");
        CountDownLatch end = new CountDownLatch(1);
        Thread chosen = waiting("chosen", end);
        waiting("not chosen", end);
        for (String event : new String[] {"wall,interval=4000us", "alloc,alloc=65536", "lock,lock=10000"}) {
            String file = "lucko-" + event.split(",")[0] + ".jfr.tmp", filter = event.startsWith("w") ? ",filter" : "";
            String reply = profiler.execute(
                    "start,event=" + event + ",threads,jfr,file=" + file + ",loglevel=NONE" + filter + ",clock=monotonic");
            Check.equal(reply.trim().toLowerCase(Locale.ROOT), "profiling started");
            profiler.addThread(chosen);
            Check.first();
            Check.contend();
            profiler.stop();
            Check.that(new File(file).length() > 0, file);
        }
        Check.thrown(IllegalStateException.class, "\\AProfiler is not active\\z", profiler::stop);
        end.countDown();
    }
}
