package sonde;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/** Finds and loads the library, which binds the native methods of whichever class loads it. */
@SuppressWarnings("restricted")
final class Library {
    private static final String FOLDER_PROPERTY = "one.profiler.extractPath";
    private static volatile Library loaded;

    private Library() {}

    static Library get(String pathOrNull) {
        Library library = loaded;
        return library == null ? load(pathOrNull) : library;
    }

    private static synchronized Library load(String pathOrNull) {
        if (loaded != null) return loaded;
        String configured = System.getProperty("one.profiler.libraryPath", "");
        if (pathOrNull != null) {
            System.load(pathOrNull);
        } else if (!isAgent()) {
            if (!configured.isEmpty()) System.load(new File(configured).getAbsolutePath());
            else if (!loadFromJar()) System.loadLibrary("asyncProfiler");
        }
        return loaded = new Library();
    }

    /** The JVM also looks for native methods in its agents. */
    private static boolean isAgent() {
        try {
            bind();
            return true;
        } catch (UnsatisfiedLinkError e) {
            return false;
        }
    }

    private static String resourceName() {
        String cpu = System.getProperty("os.arch");
        String platform = cpu.equals("amd64") ? "x64" : cpu.equals("aarch64") ? "arm64" : cpu;
        return "/" + (System.getProperty("os.name").equals("Linux") ? "linux" : "other") + "-" + platform
                + "/libasyncProfiler.so";
    }

    private static boolean loadFromJar() {
        String folder = System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir"));
        try (InputStream in = Library.class.getResourceAsStream(resourceName())) {
            if (in != null) unpackAndLoad(in, Files.createTempFile(Paths.get(folder), "libsonde", ".so"));
            return in != null;
        } catch (IOException | UnsatisfiedLinkError e) {
            throw new UnsatisfiedLinkError("Cannot unpack and load sonde's library in " + folder + " (" + e
                    + "). If that folder is read-only or mounted noexec, name another with -D" + FOLDER_PROPERTY);
        }
    }

    /** Writes into the existing file without replacing it, so that only its owner can open it. */
    private static void unpackAndLoad(InputStream in, Path file) throws IOException {
        try {
            try (OutputStream out = new FileOutputStream(file.toFile())) {
                byte[] buffer = new byte[1 << 16];
                for (int size; (size = in.read(buffer)) > 0; ) out.write(buffer, 0, size);
            }
            System.load(file.toAbsolutePath().toString());
        } finally {
            Files.deleteIfExists(file);
        }
    }

    private static native void bind();

    // The six native methods of async-profiler's jar.

    native void start0(String event, long interval, boolean reset);

    native void stop0();

    native String execute0(String command) throws IOException;

    native byte[] execute1(String command) throws IOException;

    native long getSamples();

    native void filterThread0(Thread threadOrNull, boolean wanted);

    // Labels; see src/source/scopes.h.

    static native int pair0(String key, String value);

    static native long enter0(long virtualId, int pair);

    static native void leave0(long scope);

    // Spans; see src/agent/java_spans.c.

    static native long beginSpan0(long virtualId, int name);

    static native long beginSpan0(long virtualId, int name, long traceHigh, long traceLow, long spanId);

    static native void endSpan0(long token);

    static native void capture0(long virtualId, long[] context);

    static native void enterContext0(long virtualId, long[] context, long[] saved);

    static native void leaveContext0(long virtualId, long[] saved);
}
