import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The rows for which a profiler is attached to a running JVM. docs/performance.md has the method. */
public class Attached {
    private static final String NO_TOOL = "no tool";
    private static final String EVERY_ALLOCATION = "start -e alloc --alloc 1 --memlimit 1g";

    private final Map<String, Path> profilers = new LinkedHashMap<>();
    private final Table table = new Table();
    private final Path collapsed, page, recording;

    private Attached(Path work) {
        collapsed = work.resolve("attached.collapsed");
        page = work.resolve("attached.html");
        recording = work.resolve("attached.jfr");
    }

    /** The counts of the stacks that have this text. */
    private long[] takeCounts(String text) throws IOException {
        try (Stream<String> lines = Files.lines(collapsed, StandardCharsets.ISO_8859_1)) {
            return lines.filter(line -> line.contains(text))
                .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
                .toArray();
        } finally {
            Files.delete(collapsed);
        }
    }

    private void measurePause(String row, String tool, Subject subject, String command)
        throws IOException, InterruptedException {
        subject.order("watch");
        Thread.sleep(20);
        long nanos = subject.command(command);
        Thread.sleep(100); // for what is done after the answer
        table.record(row, tool, subject.order("longest") / 1e6);
        if (!tool.equals("sonde")) return;
        subject.order("watch");
        Thread.sleep(120 + nanos / 1_000_000);
        table.record(row, NO_TOOL, subject.order("longest") / 1e6);
    }

    private void measurePauses(String tool, String events, String start, String output)
        throws IOException, InterruptedException {
        try (Subject subject = new Subject(profilers.get(tool))) {
            subject.order("park 200");
            subject.order("watch");
            subject.order("distinct 0 1000000");
            subject.order("longest");
            measurePause("Longest pause at start, " + events + ", ms", tool, subject, start);
            subject.order("distinct 0 2000000");
            measurePause("Longest pause at dump, " + events + ", ms", tool, subject, "dump" + output);
            measurePause("Longest pause at stop, " + events + ", ms", tool, subject, "stop" + output);
        }
    }

    /** The plain runs are on either side, to allow for a machine whose speed drifts. */
    private void measureSample(String row, String tool, Subject subject, String work, String sampling)
        throws IOException, InterruptedException {
        subject.order(work);
        long before = subject.order(work);
        subject.command("start " + sampling);
        long sampled = subject.order(work);
        subject.command("stop -o collapsed -f " + collapsed);
        double plain = (before + subject.order(work)) / 2.0;
        long samples = 0;
        for (long count : takeCounts("Forks.")) samples += count;
        table.record(row + ", us", tool, (sampled - plain) / 1e3 / samples);
    }

    private void measureAllocations(String tool) throws IOException, InterruptedException {
        try (Subject subject = new Subject(profilers.get(tool))) {
            for (int depth : new int[] {10, 100})
                measureSample("One allocation sample at depth " + depth, tool, subject,
                              "allocate " + depth + " 400000", "-e alloc --alloc 4k");
        }
    }

    private void measureLocks(String tool) throws IOException, InterruptedException {
        try (Subject subject = new Subject(profilers.get(tool))) {
            subject.order("park 0");
            subject.keepToOneProcessor();
            measureSample("One sample of a monitor at depth 30", tool, subject, "monitor 30 40000", "--lock 0");
            measureSample("One sample of a ReentrantLock at depth 30", tool, subject, "lock 30 40000", "--lock 0");
        }
    }

    private long timeDump(String tool, Subject subject, int stacks) throws IOException, InterruptedException {
        long nanos = subject.command("dump -o collapsed -f " + collapsed);
        int written = takeCounts("Marked").length;
        if (written != stacks)
            throw new IllegalStateException(tool + " wrote " + written + " stacks, not " + stacks);
        table.record(String.format("Dump of %,d stacks, collapsed, ms", stacks), tool, nanos / 1e6);
        return nanos;
    }

    private void measureDumps(String tool) throws IOException, InterruptedException {
        try (Subject subject = new Subject(profilers.get(tool))) {
            subject.order("distinct 0 1");
            subject.command(EVERY_ALLOCATION);
            subject.order("allocate 0 20000"); // a new interval holds only from the next sample on
            subject.command("dump -o collapsed -f " + collapsed); // the first also reads symbols
            Files.delete(collapsed);
            subject.order("distinct 0 100000");
            long few = timeDump(tool, subject, 100_000);
            subject.order("distinct 100000 1000000");
            table.record("Ten times the stacks, times as long", tool, (double) timeDump(tool, subject, 1_000_000) / few);
            table.record("Dump of 1,000,000 stacks, page, ms", tool, subject.command("dump -f " + page) / 1e6);
            Files.delete(page);
            measurePause("Longest pause at stop, 1,000,000 stacks, ms", tool, subject,
                         "stop -o collapsed -f /dev/null");
            measurePause("Longest pause at the next start, ms", tool, subject, "start -e cpu");
        }
    }

    private void measure(String tool, List<String> wanted) throws IOException, InterruptedException {
        if (wanted.contains("pause")) {
            measurePauses(tool, "CPU", "start -e cpu -i 1ms", " -o collapsed -f " + collapsed);
            measurePauses(tool, "four events", "start -e cpu -i 1ms --wall 50ms --alloc 512k --lock 0 -f " + recording,
                          " -o jfr");
        }
        if (wanted.contains("alloc")) measureAllocations(tool);
        if (wanted.contains("lock")) measureLocks(tool);
        if (wanted.contains("dump")) measureDumps(tool);
    }

    /** Arguments: a scratch folder, the number of rounds, the rows wanted, and the peer's build folder or "". */
    public static void main(String[] args) throws IOException, InterruptedException {
        Attached bench = new Attached(Path.of(args[0]));
        bench.profilers.put("sonde", Path.of("build/bin/sonde"));
        if (!args[3].isEmpty()) bench.profilers.put("async-profiler", Path.of(args[3], "bin/asprof"));
        List<String> tools = new ArrayList<>(bench.profilers.keySet());
        for (int round = 1, rounds = Integer.parseInt(args[1]); round <= rounds; round++) {
            System.err.println("Round " + round + " of " + rounds);
            for (String tool : tools) bench.measure(tool, List.of(args[2].split("[ ,]+")));
            Collections.rotate(tools, 1);
        }
        List<String> columns = new ArrayList<>(bench.profilers.keySet());
        columns.add(NO_TOOL);
        bench.table.print(columns);
    }
}
