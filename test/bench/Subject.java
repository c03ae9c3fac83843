import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A JVM that runs Puppet, and the profiler's command that is aimed at it. */
final class Subject implements AutoCloseable {
    private final Path profiler;
    private final Process process;
    private final PrintStream orders;
    private final BufferedReader answers;

    /** A fixed heap that is touched beforehand keeps the JVM's own page faults out of the figures. */
    Subject(Path profiler) throws IOException {
        this.profiler = profiler;
        process = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin/java").toString(), "-cp",
                                     "build/bench/classes", "-Djava.library.path=build/bench", "-Xms128m", "-Xmx128m",
                                     "-XX:+AlwaysPreTouch", "-XX:+IgnoreUnrecognizedVMOptions",
                                     "-XX:+EnableDynamicAgentLoading", "Puppet")
                      .redirectError(ProcessBuilder.Redirect.DISCARD)
                      .start();
        orders = new PrintStream(process.getOutputStream(), true, StandardCharsets.UTF_8);
        answers = new BufferedReader(new InputStreamReader(process.getInputStream(), StandardCharsets.UTF_8));
    }

    long order(String line) throws IOException {
        orders.println(line);
        String answer = answers.readLine();
        if (answer == null) throw new IllegalStateException("Puppet ended at: " + line);
        return Long.parseLong(answer);
    }

    /** Runs the profiler, and gives the nanoseconds that it took. */
    long command(String arguments) throws IOException, InterruptedException {
        return run(profiler.toString(), arguments);
    }

    void keepToOneProcessor() throws IOException, InterruptedException {
        run("taskset", "--all-tasks --cpu-list --pid 0");
    }

    private long run(String program, String arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(program));
        command.addAll(List.of((arguments + " " + process.pid()).split(" ")));
        long start = System.nanoTime();
        Process child = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(child.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (child.waitFor() != 0) throw new IllegalStateException(command + " failed: " + output);
        return System.nanoTime() - start;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
