import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Measures each tool in turn, round after round, and prints a table. docs/performance.md has the method. */
public class Bench {
    private static final Path BIN = Path.of(System.getProperty("java.home"), "bin");
    private static final String CLASSES = "build/bench/classes:build/test/classes:build/test/h2.jar:build/jar/sonde.jar";

    private final List<Tool> tools = new ArrayList<>();
    private final Table table = new Table();
    private final Path work;
    private final Tool flightRecorder;

    private Bench(Path work) throws IOException {
        this.work = work;
        flightRecorder = Tool.flightRecorder(work);
    }

    static long numberAfter(String label, String text) {
        Matcher found = Pattern.compile(label + "\\s+(\\d+)").matcher(text);
        if (!found.find())
            throw new IllegalStateException("No " + label + " in: " + text);
        return Long.parseLong(found.group(1));
    }

    static String run(List<String> command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0)
            throw new IllegalStateException(command + " failed: " + output);
        return output;
    }

    private static double secondsToRun(List<String> command) throws IOException, InterruptedException {
        long start = System.nanoTime();
        run(command);
        return (System.nanoTime() - start) / 1e9;
    }

    static List<String> java(List<String> options, List<String> program) {
        List<String> command = new ArrayList<>(List.of(BIN.resolve("java").toString(), "-cp", CLASSES));
        command.addAll(options);
        command.addAll(program);
        return command;
    }

    private void record(String row, Tool tool, double value) {
        table.record(row, tool.name, value);
    }

    /** Flight Recorder comes last, since its threads and its compiled code stay when it stops. */
    private Map<Tool, List<Turns.Turn>> takeTurns(Turns turns, int cycles) throws IOException, InterruptedException {
        List<Tool> others = new ArrayList<>(tools);
        others.remove(flightRecorder);
        Map<Tool, List<Turns.Turn>> taken = turns.take(others, cycles);
        taken.putAll(turns.take(List.of(flightRecorder), cycles / 4));
        return taken;
    }

    private void measureSample(int depth) throws IOException, InterruptedException {
        try (Turns turns = new Turns(List.of("stalls", "" + depth))) {
            for (Map.Entry<Tool, List<Turns.Turn>> taken : takeTurns(turns, 12).entrySet()) {
                double samplesPerTurn = (double) turns.samples(taken.getKey()) / taken.getValue().size();
                record("One sample at depth " + depth + ", us", taken.getKey(),
                       Table.median(taken.getValue().stream().map(turn -> (turn.sampled - turn.plain) / 1e3)) / samplesPerTurn);
            }
        }
    }

    private static double residentMegabytes(Process process) throws IOException {
        return numberAfter("VmRSS:", Files.readString(Path.of("/proc/" + process.pid() + "/status"))) /
            1024.0;
    }

    private void measureAttach(Tool tool) throws IOException, InterruptedException {
        Process target = new ProcessBuilder(java(List.of(), List.of("ManyClasses", "50000")))
                             .redirectErrorStream(true)
                             .start();
        try (BufferedReader output =
                 new BufferedReader(new InputStreamReader(target.getInputStream(), StandardCharsets.UTF_8))) {
            if (!"ready".equals(output.readLine()))
                throw new IllegalStateException("ManyClasses did not start");
            Thread.sleep(1000);
            double before = residentMegabytes(target);
            record("First attach, ms", tool, 1000 * secondsToRun(tool.attachCommand(target.pid())));
            Thread.sleep(1000);
            record("Resident memory added, MB", tool, residentMegabytes(target) - before);
            target.destroy();
            target.waitFor();
        } finally {
            target.destroyForcibly();
        }
    }

    /** From the scheduler, since the process's own clock ticks too coarsely. */
    static long cpuNanosOf(Path thread) throws IOException {
        return numberAfter("^", " " + Files.readString(thread.resolve("schedstat")));
    }

    private static long cpuNanos(Process process) throws IOException {
        long sum = 0;
        try (Stream<Path> threads = Files.list(Path.of("/proc/" + process.pid() + "/task"))) {
            for (Path thread : threads.collect(Collectors.toList()))
                sum += cpuNanosOf(thread);
        }
        return sum;
    }

    private static double percentOfCoreWhileParked(List<String> options)
        throws IOException, InterruptedException {
        Process target = new ProcessBuilder(java(options, List.of("-Didle=true", "WallStates", "2000")))
                             .redirectErrorStream(true)
                             .start();
        try (BufferedReader output =
                 new BufferedReader(new InputStreamReader(target.getInputStream(), StandardCharsets.UTF_8))) {
            if (output.lines().noneMatch("ready" ::equals))
                throw new IllegalStateException("WallStates did not start");
            Thread.sleep(1000);
            long start = System.nanoTime(), before = cpuNanos(target);
            Thread.sleep(5000);
            long elapsed = System.nanoTime() - start;
            return 100.0 * (cpuNanos(target) - before) / elapsed;
        } finally {
            target.destroyForcibly().waitFor();
        }
    }

    private void measureWall() throws IOException, InterruptedException {
        double idle = percentOfCoreWhileParked(List.of());
        for (Tool tool : tools) {
            List<String> options = tool.jvmOptions("event=wall,interval=50ms");
            if (!options.isEmpty())
                record("Wall clock of 2,000 parked threads, % of a core", tool,
                       percentOfCoreWhileParked(options) - idle);
        }
    }

    private static long fastestYields(List<String> options) throws IOException, InterruptedException {
        return numberAfter(
            "fastest", run(java(options, List.of("-Djdk.virtualThreadScheduler.parallelism=1", "Yields"))));
    }

    private void measureYields(String event) throws IOException, InterruptedException {
        for (Tool tool : tools) {
            List<String> options = tool.jvmOptions("event=" + event);
            if (options.isEmpty())
                continue;
            double before = fastestYields(List.of()), time = fastestYields(options);
            record("Slowdown of yielding virtual threads, -e " + event + ", %", tool,
                   100 * (2 * time / (before + fastestYields(List.of())) - 1));
        }
    }

    private void measureScopes(Tool sonde) throws IOException, InterruptedException {
        Map<String, List<String>> programs = new LinkedHashMap<>();
        programs.put("Java", java(List.of(), List.of("Scopes", "platform")));
        if (Runtime.version().feature() >= 21)
            programs.put("a virtual thread", java(List.of(), List.of("Scopes", "virtual")));
        programs.put("C", List.of("build/bench/scopes"));
        for (Map.Entry<String, List<String>> program : programs.entrySet())
            record("Entering and leaving a label's scope in " + program.getKey() + ", ns", sonde,
                   numberAfter("fastest", run(program.getValue())) / 1e3);
    }

    static List<String> javacProgram(Path work) throws IOException, InterruptedException {
        Path sources = work.resolve("sources");
        run(java(List.of(), List.of("JavacSources", sources.toString(), "1")));
        return List.of("javac", "-d", work.resolve("compiled").toString(), sources.resolve("C0.java").toString());
    }

    /**
     * Arguments: a scratch folder, the number of rounds, the rows wanted, and the peer's build folder or "".
     */
    public static void main(String[] args) throws IOException, InterruptedException {
        Bench bench = new Bench(Path.of(args[0]));
        bench.tools.add(Tool.profiler("sonde", Path.of("build").toAbsolutePath(), bench.work));
        bench.tools.add(Tool.emptyHandler(Path.of("build/bench/libempty.so").toAbsolutePath(), bench.work));
        bench.tools.add(bench.flightRecorder);
        if (!args[3].isEmpty())
            bench.tools.add(Tool.profiler("async-profiler", Path.of(args[3]), bench.work));
        List<Tool> columns = List.copyOf(bench.tools);
        String wanted = args[2];
        for (int round = 1, rounds = Integer.parseInt(args[1]); round <= rounds; round++) {
            System.err.println("Round " + round + " of " + rounds);
            if (wanted.contains("sample"))
                for (int depth : new int[] {10, 100, 1000})
                    bench.measureSample(depth);
            if (wanted.contains("attach"))
                for (Tool tool : bench.tools)
                    bench.measureAttach(tool);
            if (wanted.contains("wall"))
                bench.measureWall();
            if (wanted.contains("yields") && Runtime.version().feature() >= 21)
                for (String event : List.of("cpu", "alloc"))
                    bench.measureYields(event);
            if (wanted.contains("labels"))
                bench.measureScopes(columns.get(0));
            Collections.rotate(bench.tools, 1);
        }
        bench.table.print(columns.stream().map(tool -> tool.name).collect(Collectors.toList()));
    }
}
