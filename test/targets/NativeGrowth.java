import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;

/** On the cue of a file named go, grows in each of the WAYS named, beside a decoy. Reports the kernel's figure. */
public class NativeGrowth {
    static final int STEPS = 100, MB = 1 << 20;
    static final List<Object> KEPT = new ArrayList<>();

    static Deflater compressor() {
        Deflater deflater = new Deflater();
        deflater.setInput(new byte[100]);
        deflater.finish();
        deflater.deflate(new byte[200]);
        return deflater;
    }

    static void keepCompressors() {
        for (int i = 0; i < 4; i++) KEPT.add(compressor());
    }

    static void decoy() {
        for (int i = 0; i < 40; i++) compressor().end();
    }

    static void keepBuffers() {
        for (int i = 0; i < 16; i++) KEPT.add(ByteBuffer.allocateDirect(MB / 16));
    }

    static void keepMapping(FileChannel file) throws IOException {
        KEPT.add(file.map(FileChannel.MapMode.READ_ONLY, 0, MB).load());
    }

    static void keepObjects() {
        for (int i = 0; i < 16; i++) KEPT.add(new byte[MB / 16]);
    }

    /** A class of its own for each loader. */
    static void keepClasses(byte[] code) {
        for (int i = 0; i < 50; i++) {
            KEPT.add(new ClassLoader(null) {
                final Class<?> defined = defineClass(null, code, 0, code.length);
            });
        }
    }

    static long residentBytes() throws IOException {
        for (String line : Files.readAllLines(Paths.get("/proc/self/status"))) {
            if (line.startsWith("VmRSS:")) return 1024 * Long.parseLong(line.replaceAll("\\D", ""));
        }
        throw new IOException("no VmRSS");
    }

    static long committedMetaspace() {
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getName().equals("Metaspace")) return pool.getUsage().getCommitted();
        }
        return 0;
    }

    public static void main(String[] ways) throws Exception {
        Files.write(Paths.get("mapped"), new byte[MB]);
        FileChannel file = new RandomAccessFile("mapped", "r").getChannel();
        byte[] code = Files.readAllBytes(Paths.get(NativeGrowth.class.getResource("NativeGrowth.class").toURI()));
        residentBytes();
        committedMetaspace();
        System.out.println("ready");
        while (!new File("go").exists()) Thread.sleep(10);
        long before = residentBytes();
        for (int step = 0; step < STEPS; step++) {
            for (String way : ways) {
                if (way.equals("compressors")) keepCompressors();
                if (way.equals("buffers")) keepBuffers();
                if (way.equals("mappings")) keepMapping(file);
                if (way.equals("objects")) keepObjects();
                if (way.equals("classes")) keepClasses(code);
                if (way.equals("slowly")) Thread.sleep(2000 / STEPS);
            }
            decoy();
        }
        Budget.report("grown", residentBytes() - before);
        Budget.report("resident", residentBytes());
        Budget.report("metaspace", committedMetaspace());
        System.out.println("done");
        while (new File("go").exists()) Thread.sleep(10);
    }
}
