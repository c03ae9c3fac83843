import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Measures what all events together cost three programs, and prints a table. docs/performance.md has the method.
 * Arguments: a scratch folder, the number of rounds, the rows, and the peer's build folder or "".
 */
public class Together {
    private static final int PAIRS_PER_ROUND = Integer.getInteger("pairs", 30), SLICE_MILLIS = 100;
    private static final long STEADY_NANOS = 10_000_000_000L;
    private static final Table TABLE = new Table();
    private static Path work;

    /** A warm JVM. Its threads stay the same, so any other belongs to the tool. */
    private static final class Program implements AutoCloseable {
        final Process process;
        final BufferedReader output;
        final Customers customers;
        final Set<Path> ownThreads;

        Program(String name) throws IOException, InterruptedException {
            List<String> options = new ArrayList<>(Turns.STEADY);
            options.add("-Dslice=" + SLICE_MILLIS);
            boolean isServer = name.equals("Tomcat");
            if (isServer) options.addAll(List.of("-cp", Files.readString(Path.of("build/test/tomcat/classpath")).strip()));
            List<String> program = new ArrayList<>(isServer ? List.of("Store", "2000000000") : List.of("Worker"));
            if (!isServer) program.addAll(name.equals("H2") ? List.of("h2") : Bench.javacProgram(work));
            process = new ProcessBuilder(Bench.java(options, program)).directory(isServer ? work.toFile() : null)
                    .redirectError(ProcessBuilder.Redirect.DISCARD).start();
            output = new BufferedReader(new InputStreamReader(process.getInputStream()));
            String ready = output.readLine();
            customers = isServer ? new Customers(Integer.parseInt(ready.substring("ready ".length())), 8) : null;
            if (isServer) Thread.sleep(20000);
            ownThreads = Set.copyOf(threads());
        }

        List<Path> threads() throws IOException {
            try (Stream<Path> threads = Files.list(Path.of("/proc/" + process.pid() + "/task"))) {
                return threads.collect(Collectors.toList());
            }
        }

        long cpuNanos(boolean own) throws IOException {
            long sum = 0;
            for (Path thread : threads()) {
                try {
                    if (ownThreads.contains(thread) == own) sum += Bench.cpuNanosOf(thread);
                } catch (IOException ended) {
                    // A tool's thread may be a passing one.
                }
            }
            return sum;
        }

        /** Nanoseconds for one unit of work: the server's CPU time for a request, or the length of the worker's slice. */
        double slice() throws IOException, InterruptedException {
            if (customers == null) {
                process.getOutputStream().write('\n');
                process.getOutputStream().flush();
                return Long.parseLong(output.lines().filter(line -> line.matches("\\d+")).findFirst().orElseThrow());
            }
            long cpu = cpuNanos(true), answers = customers.answers.sum();
            Thread.sleep(SLICE_MILLIS);
            return (double) (cpuNanos(true) - cpu) / (customers.answers.sum() - answers);
        }

        @Override
        public void close() {
            if (customers != null) customers.leave();
            process.destroyForcibly().onExit().join();
        }
    }

    private static void command(Path build, Program program, String... words) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(build.resolve("bin/asprof").toString()));
        command.addAll(List.of(words));
        command.add("" + program.process.pid());
        Bench.run(command);
    }

    /** Each slice follows a command and a slice that is not counted, since both disturb the caches. */
    private static double sliceAfter(Path build, Program program, String... words) throws IOException, InterruptedException {
        command(build, program, words);
        program.slice();
        return program.slice();
    }

    private static double percentInOwnThreads(Path build, Program program, String file) throws IOException, InterruptedException {
        command(build, program, "start", "--all", "-f", file);
        for (int i = 0; i < 30; i++) program.slice();
        long tool = program.cpuNanos(false), own = program.cpuNanos(true);
        for (long end = System.nanoTime() + STEADY_NANOS; System.nanoTime() < end; ) program.slice();
        double percent = 100.0 * (program.cpuNanos(false) - tool) / (program.cpuNanos(true) - own);
        command(build, program, "stop");
        return percent;
    }

    private static void measure(String name, String tool, Path build, int rounds) throws IOException, InterruptedException {
        String file = work.resolve("together.jfr").toString();
        try (Program program = new Program(name)) {
            double background = percentInOwnThreads(build, program, file);
            double before = program.slice();
            for (int round = 0; round < rounds; round++) {
                List<Double> slowdowns = new ArrayList<>();
                for (int pair = 0; pair < PAIRS_PER_ROUND; pair++) {
                    double with = sliceAfter(build, program, "resume", "--all", "-f", file), after = sliceAfter(build, program, "stop");
                    slowdowns.add(100 * (2 * with / (before + after) - 1));
                    before = after;
                }
                TABLE.record("All events on " + name + ", % of its time", tool, background + Table.median(slowdowns.stream()));
            }
            TABLE.record("Of that, in the tool's own threads on " + name, tool, background);
        }
    }

    public static void main(String[] args) throws Exception {
        work = Path.of(args[0]);
        Map<String, Path> builds = new LinkedHashMap<>(Map.of("sonde", Path.of("build").toAbsolutePath()));
        if (!args[3].isEmpty()) builds.put("async-profiler", Path.of(args[3]));
        for (String name : System.getProperty("programs", "Tomcat H2 javac").split(" "))
            for (String tool : builds.keySet()) measure(name, tool, builds.get(tool), Integer.parseInt(args[1]));
        TABLE.print(List.copyOf(builds.keySet()));
    }
}
