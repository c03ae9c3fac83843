import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Loads and initialises COUNT classes of five methods each, says "ready", and keeps one thread busy. */
public class ManyClasses extends ClassLoader {
    static final class Copy000000 {
        int first() { return 1; }
        int second() { return first() + 1; }
        int third() { return second() + 1; }
        int fourth() { return third() + 1; }
    }

    private static volatile long sink;

    public static void main(String[] args) throws IOException, ClassNotFoundException {
        String name = Copy000000.class.getName(), template;
        try (InputStream in = ManyClasses.class.getResourceAsStream(name + ".class")) {
            template = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        ManyClasses loader = new ManyClasses();
        for (int i = 1, count = Integer.parseInt(args[0]); i <= count; i++) {
            String copy = String.format("Copy%06d", i);
            byte[] bytes = template.replace("Copy000000", copy).getBytes(StandardCharsets.ISO_8859_1);
            Class.forName(loader.defineClass(null, bytes, 0, bytes.length).getName(), true, loader);
        }
        System.out.println("ready");
        while (sink >= 0) sink++;
        System.out.println(loader);
    }
}
