import java.io.FileOutputStream;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/** Shade OUTPUT JAR CLASS_FILE...: joins them, with the jar's packages moved, as a build's shading does. */
public class Shade extends Remapper {
    @Override
    public String map(String name) {
        return name.startsWith("one/profiler/") || name.startsWith("sonde/") ? "shaded/" + name : name;
    }

    private void add(ZipOutputStream out, InputStream in) throws Exception {
        ClassReader reader = new ClassReader(in);
        ClassWriter writer = new ClassWriter(0);
        reader.accept(new ClassRemapper(writer, this), 0);
        out.putNextEntry(new ZipEntry(map(reader.getClassName()) + ".class"));
        out.write(writer.toByteArray());
    }

    public static void main(String[] args) throws Exception {
        try (ZipOutputStream out = new ZipOutputStream(new FileOutputStream(args[0])); ZipFile jar = new ZipFile(args[1])) {
            for (ZipEntry entry : Collections.list(jar.entries())) {
                if (entry.getName().endsWith(".class")) new Shade().add(out, jar.getInputStream(entry));
            }
            for (int i = 2; i < args.length; i++) {
                Path file = Paths.get(args[i]);
                try (InputStream in = Files.newInputStream(file)) {
                    new Shade().add(out, in);
                }
            }
        }
    }
}
