import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Lets tools take turns at one Worker. Both the machine's speed and a JVM's compiled code differ from run to run
 * by more than a profiler costs, so only slices that are close in time and in one process are compared.
 */
final class Turns implements AutoCloseable {
    /** The JVM starts no threads of its own meanwhile, and seldom collects. */
    static final List<String> STEADY = List.of("-XX:+UseSerialGC", "-Xmn2g", "-XX:+AlwaysPreTouch",
        "-XX:-UseDynamicNumberOfCompilerThreads", "-XX:+StartAttachListener", "-XX:+IgnoreUnrecognizedVMOptions",
        "-XX:+EnableDynamicAgentLoading", "-XX:FlightRecorderOptions=stackdepth=2048");

    /** The worker's answers without a tool and with it. */
    static final class Turn {
        long plain, sampled;
    }

    private final Process worker;
    private final BufferedReader answers;
    private final long thread;

    Turns(List<String> work) throws IOException {
        List<String> program = new ArrayList<>(List.of("Worker"));
        program.addAll(work);
        worker = new ProcessBuilder(Bench.java(STEADY, program)).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        answers = new BufferedReader(new InputStreamReader(worker.getInputStream(), StandardCharsets.UTF_8));
        thread = answer();
    }

    private long answer() throws IOException {
        return Long.parseLong(answers.lines().filter(line -> line.matches("\\d+")).findFirst().orElseThrow());
    }

    private long slice() throws IOException {
        worker.getOutputStream().write('\n');
        worker.getOutputStream().flush();
        return answer();
    }

    private Turn turnOf(Tool tool) throws IOException, InterruptedException {
        Turn turn = new Turn();
        tool.resume(worker.pid(), thread);
        turn.sampled = slice();
        tool.stop(worker.pid());
        return turn;
    }

    /** Each cycle has a turn for each tool and one for none, in a new order. */
    Map<Tool, List<Turn>> take(List<Tool> tools, int cycles) throws IOException, InterruptedException {
        Map<Tool, List<Turn>> turns = new HashMap<>();
        List<Tool> order = new ArrayList<>(tools);
        order.add(null);
        Random random = new Random(1);
        for (int cycle = 0; cycle < cycles; cycle++) {
            Collections.shuffle(order, random);
            long plain = 0;
            for (Tool tool : order) {
                if (tool == null) plain = slice();
                else turns.computeIfAbsent(tool, key -> new ArrayList<>()).add(turnOf(tool));
            }
            for (Tool tool : tools) turns.get(tool).get(cycle).plain = plain;
        }
        return turns;
    }

    long samples(Tool tool) throws IOException, InterruptedException {
        return tool.samples(worker.pid());
    }

    @Override
    public void close() {
        worker.destroyForcibly().onExit().join();
    }
}
