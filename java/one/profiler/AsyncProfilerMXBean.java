package one.profiler;

import java.io.IOException;

/** What {@link Agent} offers over JMX. {@link sonde.Sonde} describes the commands. */
public interface AsyncProfilerMXBean {
    String OBJECT_NAME = "one.profiler:type=AsyncProfiler";

    void start(String event, long interval);

    void resume(String event, long interval);

    void stop();

    long getSamples();

    /** The release of async-profiler whose interface the library has. */
    String getVersion();

    String execute(String command) throws IOException;

    String dumpCollapsed(Counter counter);

    /** 0 gives all. */
    String dumpTraces(int maxTraces);

    /** 0 gives all. */
    String dumpFlat(int maxMethods);

    byte[] dumpOtlp(Counter counter);
}
