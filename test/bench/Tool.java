import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** A column of the benchmark: a way to sample CPU time once per millisecond. */
abstract class Tool {
    static final String SONDE = "build/bin/sonde";

    final String name;

    Tool(String name) {
        this.name = name;
    }

    /** The command that starts sampling in a running JVM. */
    abstract List<String> attachCommand(long pid);

    /** Goes on sampling a Worker, which is at rest. */
    abstract void resume(long pid, long thread) throws IOException, InterruptedException;

    abstract void stop(long pid) throws IOException, InterruptedException;

    /** How many samples of Stalls it has taken in all its turns. */
    abstract long samples(long pid) throws IOException, InterruptedException;

    /**
     * Options that make a JVM sample from its start with these agent options. Empty if the tool has no such.
     */
    List<String> jvmOptions(String sampling) {
        return List.of();
    }

    /** sonde and async-profiler take the same options. */
    static Tool profiler(String name, Path build, Path work) {
        Path profile = work.resolve("profile.collapsed");
        String cli = build.resolve("bin/asprof").toString();
        return new Tool(name) {
            List<String> jvmOptions(String sampling) {
                return List.of("-agentpath:" + build.resolve("lib/libasyncProfiler.so") + "=start," +
                               sampling + ",file=" + profile);
            }

            List<String> attachCommand(long pid) {
                return List.of(cli, "start", "-e", "cpu", "-i", "1ms", "" + pid);
            }

            void resume(long pid, long thread) throws IOException, InterruptedException {
                Bench.run(List.of(cli, "resume", "-e", "cpu", "-i", "1ms", "" + pid));
            }

            void stop(long pid) throws IOException, InterruptedException {
                Bench.run(List.of(cli, "stop", "-o", "flat=1", "" + pid));
            }

            long samples(long pid) throws IOException, InterruptedException {
                Bench.run(List.of(cli, "dump", "-f", profile.toString(), "" + pid));
                try (Stream<String> lines = Files.lines(profile)) {
                    return lines.filter(line -> line.contains("Stalls."))
                        .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
                        .sum();
                }
            }
        };
    }

    static Tool emptyHandler(Path library, Path work) {
        Path count = work.resolve("signals.txt");
        return new Tool("empty handler") {
            private List<String> load(long pid, Object option) {
                return List.of(SONDE, "load", "" + pid, library.toString(), "true", option.toString());
            }

            List<String> attachCommand(long pid) {
                return load(pid, pid);
            }

            void resume(long pid, long thread) throws IOException, InterruptedException {
                Bench.run(load(pid, thread));
            }

            void stop(long pid) throws IOException, InterruptedException {
                Bench.run(load(pid, count));
            }

            long samples(long pid) throws IOException {
                return Bench.numberAfter("signals", Files.readString(count));
            }
        };
    }

    static Tool flightRecorder(Path work) throws IOException {
        Path recording = work.resolve("recording.jfr");
        Path settings = Files.writeString(
            work.resolve("samples.jfc"),
            "<configuration version='2.0'><event name='jdk.ExecutionSample'><setting name='enabled'>true</setting>"
                + "<setting name='period'>1 ms</setting></event></configuration>");
        return new Tool("Flight Recorder") {
            private final Map<Long, Long> samples = new HashMap<>();

            List<String> attachCommand(long pid) {
                return List.of(SONDE, "jcmd", "" + pid, "JFR.start", "name=bench", "settings=" + settings);
            }

            void resume(long pid, long thread) throws IOException, InterruptedException {
                Bench.run(attachCommand(pid));
            }

            void stop(long pid) throws IOException, InterruptedException {
                Bench.run(List.of(SONDE, "jcmd", "" + pid, "JFR.stop", "name=bench", "filename=" + recording));
                for (RecordedEvent event : RecordingFile.readAllEvents(recording))
                    if (event.getEventType().getName().equals("jdk.ExecutionSample"))
                        samples.merge(pid, 1L, Long::sum);
            }

            long samples(long pid) {
                return samples.get(pid);
            }
        };
    }
}
