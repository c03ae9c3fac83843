import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Reads the targets' own class files. */
final class ClassFiles {
    static byte[] read(String name) {
        String folder = System.getProperty("java.class.path").split(":")[0];
        try {
            return Files.readAllBytes(Paths.get(folder, name + ".class"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
