package sonde;

import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;

/**
 * Drives the profiler in this JVM, and labels the work that it samples. Any thread may call. The first call
 * loads the library.
 */
public final class Sonde {
    private Sonde() {}

    /**
     * The calling thread's samples carry this label until the scope is closed. It hides an earlier value of the
     * same key meanwhile; a null or empty value does only that. Where the library cannot be loaded, as on
     * another operating system, this does nothing.
     */
    public static Scope label(String key, String value) {
        return new Scope(Labels.enter(key, value));
    }

    /** The time for which a label is in force. Close the innermost first. */
    public static final class Scope implements AutoCloseable {
        private long token;

        private Scope(long token) {
            this.token = token;
        }

        /** Puts back the key's earlier value, on the thread that began the scope. A second call does nothing. */
        @Override
        public void close() {
            long open = token;
            token = 0;
            if (open != 0) Library.leave0(open);
        }
    }

    /**
     * Times the calling thread's work until the span is closed, and meanwhile gives its samples the label
     * {@code span=name}. It inherits the ids of the enclosing span.
     */
    public static Span span(String name) {
        return new Span(Spans.begin(name));
    }

    /** The same with a trace id and a span id, in hex as OpenTelemetry gives them. A malformed id counts as none. */
    public static Span span(String name, String traceId, String spanId) {
        return new Span(Spans.begin(name, traceId, spanId));
    }

    /** The same with the ids as numbers. */
    public static Span span(String name, long traceIdHigh, long traceIdLow, long spanId) {
        return new Span(Spans.begin(name, traceIdHigh, traceIdLow, spanId));
    }

    /** A span that is open. Close the innermost first. */
    public static final class Span implements AutoCloseable {
        private long token;

        private Span(long token) {
            this.token = token;
        }

        /** A second call does nothing. */
        @Override
        public void close() {
            long open = token;
            token = 0;
            if (open != 0) Library.endSpan0(open);
        }
    }

    /** The calling thread's labels and span, as they are now. */
    public static Context context() {
        return new Context();
    }

    /** The task runs with the labels and the span that the calling thread has now. */
    public static Runnable wrap(Runnable task) {
        return context().wrap(task);
    }

    public static <T> Callable<T> wrap(Callable<T> task) {
        return context().wrap(task);
    }

    /** Each task runs with the labels and the span of the thread that submits it. */
    public static Executor wrap(Executor executor) {
        return task -> executor.execute(wrap(task));
    }

    /**
     * Loads the library from this absolute path, or with null from the usual places, unless it is loaded.
     *
     * @throws UnsatisfiedLinkError if that fails
     */
    public static void load(String pathOrNull) {
        Library.get(pathOrNull);
    }

    /**
     * Carries out an agent option string, such as {@code start,event=cpu} or {@code stop,file=out.html}.
     *
     * @return the answer, or the profile if the command names a format and no file
     * @throws IllegalArgumentException if an option is malformed
     * @throws IllegalStateException if the command fails
     * @throws IOException if the file cannot be written
     */
    public static String execute(String command) throws IOException {
        return Library.get(null).execute0(command);
    }

    /** The same for a binary format, such as {@code dump,pprof}. The command may name no file. */
    public static byte[] executeForBytes(String command) throws IOException {
        return Library.get(null).execute1(command);
    }

    /** Clears the data and starts. The interval is in nanoseconds, or in bytes for {@code alloc}. */
    public static void start(String event, long interval) {
        Library.get(null).start0(event, interval, true);
    }

    /** Starts, and keeps the earlier data. */
    public static void resume(String event, long interval) {
        Library.get(null).start0(event, interval, false);
    }

    public static void stop() {
        Library.get(null).stop0();
    }

    /** Returns the number of samples since the last start. */
    public static long samples() {
        return Library.get(null).getSamples();
    }

    /** Adds a live platform thread to a run that was started with {@code filter}, until the next start. */
    public static void addThread(Thread thread) {
        Library.get(null).filterThread0(thread, true);
    }

    public static void removeThread(Thread thread) {
        Library.get(null).filterThread0(thread, false);
    }
}
