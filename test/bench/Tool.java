import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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

    /** Options that make a JVM sample from its start, and write the result as it exits. */
    abstract List<String> jvmOptions();

    /** The command that starts sampling in a running JVM. */
    abstract List<String> attachCommand(long pid);

    /** How many samples the last JVM that ran with jvmOptions took of Stalls. */
    abstract long samples(String jvmOutput) throws IOException;

    /**
     * Options that make a JVM sample from its start with these agent options. Empty if the tool has no such.
     */
    List<String> jvmOptions(String sampling) {
        return List.of();
    }

    /** sonde and async-profiler take the same options. */
    static Tool profiler(String name, Path build, Path work) {
        Path profile = work.resolve("profile.collapsed");
        return new Tool(name) {
            List<String> jvmOptions() {
                return jvmOptions("event=cpu,interval=1ms");
            }

            List<String> jvmOptions(String sampling) {
                return List.of("-agentpath:" + build.resolve("lib/libasyncProfiler.so") + "=start," +
                               sampling + ",file=" + profile);
            }

            List<String> attachCommand(long pid) {
                return List.of(build.resolve("bin/asprof").toString(), "start", "-e", "cpu", "-i", "1ms",
                               "" + pid);
            }

            long samples(String jvmOutput) throws IOException {
                try (Stream<String> lines = Files.lines(profile)) {
                    return lines.filter(line -> line.contains("Stalls."))
                        .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
                        .sum();
                }
            }
        };
    }

    static Tool emptyHandler(Path library) {
        return new Tool("empty handler") {
            List<String> jvmOptions() {
                return List.of("-agentpath:" + library);
            }

            List<String> attachCommand(long pid) {
                return List.of(SONDE, "load", "" + pid, library.toString(), "true");
            }

            long samples(String jvmOutput) {
                return Bench.numberAfter("signals", jvmOutput);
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
            List<String> jvmOptions() {
                return List.of("-XX:FlightRecorderOptions=stackdepth=2048",
                               "-XX:StartFlightRecording=settings=" + settings + ",filename=" + recording);
            }

            List<String> attachCommand(long pid) {
                return List.of(SONDE, "jcmd", "" + pid, "JFR.start", "settings=" + settings);
            }

            long samples(String jvmOutput) throws IOException {
                long count = 0;
                try (RecordingFile file = new RecordingFile(recording)) {
                    while (file.hasMoreEvents()) {
                        RecordedEvent event = file.readEvent();
                        if (event.getEventType().getName().equals("jdk.ExecutionSample"))
                            count++;
                    }
                }
                return count;
            }
        };
    }
}
