import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Measures traced calls and spans, and prints a table. docs/performance.md has the method.
 * Arguments: a scratch folder, the number of rounds, the rows, and the peer's build folder or "".
 */
public class Tracing {
    static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    static final Pattern SAFEPOINT = Pattern.compile("(?:Total|application threads were stopped): ([0-9.]+) (ns|seconds)");
    static final Table TABLE = new Table();
    static final Map<String, Path> BUILDS = new LinkedHashMap<>();
    static Path work;

    static String calls(String part, Path jar, List<String> options) throws Exception {
        List<String> command = new ArrayList<>(List.of(JAVA, "-cp", "build/bench/classes:" + jar));
        command.addAll(options);
        command.addAll(List.of("Calls", part));
        return Bench.run(command);
    }

    static void record(String row, String column, String name, String output, String plain) {
        TABLE.record(row, column, (Bench.numberAfter(name, output) - (plain == null ? 0 : Bench.numberAfter(name, plain))) / 1000.0);
    }

    static List<String> agent(Path build, String options) {
        return List.of("-agentpath:" + build.resolve("lib/libasyncProfiler.so") + "=start," + options + ",file=" + work.resolve("calls.jfr"));
    }

    static List<String> recorder(String settings) {
        return List.of("-XX:StartFlightRecording:settings=none,filename=" + work.resolve("calls.jfr") + "," + settings);
    }

    static void measureCalls() throws Exception {
        Path ownJar = Path.of("build/jar/sonde.jar");
        String plainCall = calls("call", ownJar, List.of()), plainDeep = calls("recorded", ownJar, List.of());
        Map<String, List<List<String>>> tools = new LinkedHashMap<>();
        BUILDS.forEach((name, build) -> tools.put(name, List.of(agent(build, "trace=Calls.traced:1s"), agent(build, "trace=Calls.traced"))));
        if (Runtime.version().feature() >= 25) {
            tools.put("Flight Recorder", List.of(recorder("+jdk.MethodTiming#enabled=true,+jdk.MethodTiming#filter=Calls::traced"),
                    recorder("+jdk.MethodTrace#enabled=true,+jdk.MethodTrace#stackTrace=true,+jdk.MethodTrace#filter=Calls::traced")));
        }
        for (String name : tools.keySet()) {
            record("A traced call under its threshold, ns", name, "each", calls("call", ownJar, tools.get(name).get(0)), plainCall);
            String deep = calls("recorded", ownJar, tools.get(name).get(1));
            record("A recorded call 30 deep, in its thread, ns", name, "each", deep, plainDeep);
            record("A recorded call 30 deep, in the whole process, ns", name, "process", deep, plainDeep);
        }
        record("A span with ids that is not kept, ns", "sonde", "each", calls("span", ownJar, agent(BUILDS.get("sonde"), "event=cpu")), null);
        for (String name : BUILDS.keySet()) {
            record("async-profiler's span that is not kept, ns", name, "each",
                    calls("peer", BUILDS.get(name).resolve("jar/async-profiler.jar"), agent(BUILDS.get(name), "event=cpu")), null);
        }
    }

    static double rate(Customers customers) throws InterruptedException {
        Thread.sleep(1000);
        long before = customers.answers.sum(), start = System.nanoTime();
        Thread.sleep(1000);
        return (customers.answers.sum() - before) * 1e9 / (System.nanoTime() - start);
    }

    /** The longest safepoint that the command causes, in ms. Collections are not its doing. */
    static double pauseOf(Path log, List<String> command) throws Exception {
        int seen = Files.readAllLines(log).size();
        Bench.run(command);
        Thread.sleep(50);
        double longest = 0;
        for (String line : Files.readAllLines(log).stream().skip(seen).toArray(String[]::new)) {
            Matcher found = SAFEPOINT.matcher(line);
            if (found.find() && !line.contains("Collect")) {
                longest = Math.max(longest, Double.parseDouble(found.group(1)) * (found.group(2).equals("ns") ? 1e-6 : 1e3));
            }
        }
        return longest;
    }

    static void measureServer(String name, Path build, int rounds) throws Exception {
        Path log = work.resolve(name + ".log");
        Process server = new ProcessBuilder(JAVA, "-cp", Files.readString(Path.of("build/test/tomcat/classpath")).strip(),
                "-XX:+UseSerialGC", "-Xlog:safepoint:file=" + log, "Store", "2000000000")
                .directory(work.toFile()).redirectError(ProcessBuilder.Redirect.DISCARD).start();
        String ready = new BufferedReader(new InputStreamReader(server.getInputStream())).readLine();
        Customers customers = new Customers(Integer.parseInt(ready.substring("ready ".length())), 8);
        try {
            String cli = build.resolve("bin/asprof").toString(), pid = "" + server.pid(), file = work.resolve("server.jfr").toString();
            List<String> start = List.of(cli, "start", "--trace", "Store$Orders.doGet:50ms", "--wall", "10ms", "-f", file, pid);
            Thread.sleep(20000);
            TABLE.record("Longest pause as tracing first starts, ms", name, pauseOf(log, start));
            Thread.sleep(15000);
            Bench.run(List.of(cli, "stop", pid));
            double before = rate(customers);
            for (int pair = 0; pair < 3 * rounds; pair++) {
                TABLE.record("Longest pause as tracing starts again, ms", name, pauseOf(log, start));
                double traced = rate(customers);
                TABLE.record("Longest pause as tracing stops, ms", name, pauseOf(log, List.of(cli, "stop", pid)));
                double after = rate(customers);
                TABLE.record("Tomcat's loss of throughput, traced and with the wall clock, %", name, 100 * (1 - 2 * traced / (before + after)));
                before = after;
            }
        } finally {
            customers.leave();
            server.destroyForcibly().waitFor();
        }
    }

    public static void main(String[] args) throws Exception {
        work = Path.of(args[0]);
        int rounds = Integer.parseInt(args[1]);
        BUILDS.put("sonde", Path.of("build").toAbsolutePath());
        if (!args[3].isEmpty()) BUILDS.put("async-profiler", Path.of(args[3]));
        for (int round = 0; round < rounds && args[2].contains("calls"); round++) measureCalls();
        if (args[2].contains("tomcat")) for (String name : BUILDS.keySet()) measureServer(name, BUILDS.get(name), rounds);
        TABLE.print(List.of("sonde", "async-profiler", "Flight Recorder"));
    }
}
