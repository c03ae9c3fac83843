package one.profiler;

import java.io.IOException;
import sonde.Sonde;

/** {@link Sonde}, for programs that were written for async-profiler. */
public class AsyncProfiler implements AsyncProfilerMXBean {
    private static final AsyncProfiler INSTANCE = new AsyncProfiler();

    private AsyncProfiler() {}

    public static AsyncProfiler getInstance() {
        return getInstance(null);
    }

    /** The path is used only if the library is not loaded yet. */
    public static AsyncProfiler getInstance(String libPath) {
        Sonde.load(libPath);
        return INSTANCE;
    }

    @Override
    public void start(String event, long interval) {
        Sonde.start(event, interval);
    }

    @Override
    public void resume(String event, long interval) {
        Sonde.resume(event, interval);
    }

    @Override
    public void stop() {
        Sonde.stop();
    }

    @Override
    public long getSamples() {
        return Sonde.samples();
    }

    @Override
    public String getVersion() {
        return ask("version");
    }

    @Override
    public String execute(String command) throws IOException {
        return Sonde.execute(command);
    }

    @Override
    public String dumpCollapsed(Counter counter) {
        return ask("collapsed," + counter.name());
    }

    @Override
    public String dumpTraces(int maxTraces) {
        return ask(maxTraces == 0 ? "traces" : "traces=" + maxTraces);
    }

    @Override
    public String dumpFlat(int maxMethods) {
        return ask(maxMethods == 0 ? "flat" : "flat=" + maxMethods);
    }

    @Override
    public byte[] dumpOtlp(Counter counter) {
        try {
            return Sonde.executeForBytes("otlp," + counter.name());
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    public void addThread(Thread thread) {
        Sonde.addThread(thread);
    }

    public void removeThread(Thread thread) {
        Sonde.removeThread(thread);
    }

    /** For commands that name no file. */
    private static String ask(String command) {
        try {
            return Sonde.execute(command);
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }
}
