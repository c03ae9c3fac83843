import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Measures how much slower each tool makes three programs, and prints a table. docs/performance.md has the method.
 * Arguments: a scratch folder, the number of rounds, the rows, and the peer's build folder or "".
 */
public class Slowdown {
    private static final int PAIRS_PER_ROUND = 20, SLICE_MILLIS = 100;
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

    /** A tool's commands, without the pid. `start` is for a run that writes a file, and `resume` for the turns. */
    private static final class Commands {
        final String tool;
        final List<String> start, resume, stop;

        Commands(String tool, String program, String start, String resume, String stop) {
            this.tool = tool;
            this.start = List.of((program + " " + start).split(" "));
            this.resume = List.of((program + " " + resume).split(" "));
            this.stop = List.of((program + " " + stop).split(" "));
        }
    }

    private static void run(List<String> words, Program program) throws IOException, InterruptedException {
        Bench.run(words.stream().map(word -> word.replace("PID", "" + program.process.pid())).collect(Collectors.toList()));
    }

    /** At least one slice should go uncounted, since the command has disturbed the caches. */
    private static double sliceAfter(List<String> command, Program program, int uncounted) throws IOException, InterruptedException {
        run(command, program);
        for (int i = 0; i < uncounted; i++) program.slice();
        return program.slice();
    }

    private static double percentInProgramsThreads(Commands commands, Program program) throws IOException, InterruptedException {
        List<Double> slowdowns = new ArrayList<>();
        int toAdapt = program.customers == null ? 1 : 3; // a wall clock takes longer to adapt to a server
        double before = program.slice();
        for (int pair = 0; pair < PAIRS_PER_ROUND; pair++) {
            double with = sliceAfter(commands.resume, program, toAdapt), after = sliceAfter(commands.stop, program, 1);
            slowdowns.add(100 * (2 * with / (before + after) - 1));
            before = after;
        }
        return Table.median(slowdowns.stream());
    }

    private static double percentInOwnThreads(Commands commands, Program program) throws IOException, InterruptedException {
        run(commands.start, program);
        for (int i = 0; i < 30; i++) program.slice();
        long tool = program.cpuNanos(false), own = program.cpuNanos(true);
        for (long end = System.nanoTime() + STEADY_NANOS; System.nanoTime() < end; ) program.slice();
        double percent = 100.0 * (program.cpuNanos(false) - tool) / (program.cpuNanos(true) - own);
        run(commands.stop, program);
        return percent;
    }

    private static void measure(String row, String name, Commands commands, int rounds) throws IOException, InterruptedException {
        try (Program program = new Program(name)) {
            double background = percentInOwnThreads(commands, program);
            for (int round = 0; round < rounds; round++)
                TABLE.record(row + " on " + name + ", %", commands.tool, background + percentInProgramsThreads(commands, program));
            TABLE.record(row + " on " + name + ": the part in the tool's own threads", commands.tool, background);
        }
    }

    private static void measureEachEvent(int rounds) throws IOException, InterruptedException {
        try (Program program = new Program("Tomcat")) {
            for (int round = 0; round < rounds; round++) {
                for (String events : List.of("-e cpu", "-e ctimer", "-e wall", "-e alloc --live", "-e lock,nativelock", "--all -e ctimer")) {
                    Commands commands = new Commands("sonde", Tool.SONDE, "", "start " + events + " PID", "stop -o flat=1 PID");
                    TABLE.record(events + " in Tomcat's threads, %", "sonde", percentInProgramsThreads(commands, program));
                }
            }
        }
    }

    /** sonde writes its file from its own threads, and would begin each turn by reading symbols for it. */
    private static List<Commands> profilers(String events, String peer) {
        String file = " -f " + work.resolve("slowdown.jfr") + " PID", stop = "stop -o flat=1 PID";
        List<Commands> all = new ArrayList<>();
        all.add(new Commands("sonde", Tool.SONDE, "start " + events + file, "resume " + events + " PID", stop));
        if (!peer.isEmpty()) all.add(new Commands("async-profiler", peer + "/bin/asprof", "start " + events + file, "resume " + events + file, stop));
        return all;
    }

    public static void main(String[] args) throws Exception {
        work = Path.of(args[0]);
        int rounds = Integer.parseInt(args[1]);
        if (args[2].contains("together")) {
            String record = "JFR.start name=bench settings=profile";
            List<Commands> tools = profilers("--all", args[3]);
            tools.add(new Commands("Flight Recorder", Tool.SONDE + " jcmd PID", record, record, "JFR.stop name=bench"));
            for (String name : System.getenv().getOrDefault("PROGRAMS", "Tomcat H2 javac").split(" "))
                for (Commands commands : tools) measure("All events", name, commands, rounds);
        }
        if (args[2].contains("events")) measureEachEvent(rounds);
        if (args[2].contains("slowdown"))
            for (String name : List.of("H2", "javac"))
                for (Commands commands : profilers("-e cpu -i 1ms", args[3])) measure("CPU at 1 ms", name, commands, rounds);
        TABLE.print(List.of("sonde", "async-profiler", "Flight Recorder"));
    }
}
