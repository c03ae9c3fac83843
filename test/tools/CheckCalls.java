import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Holds collapsed stacks with lines and annotations (the second argument) against the bytecode in a jar (the first):
 * where one of its methods is shown calling another, that line must have such a call.
 * Prints the false calls, then the samples checked, those with a false call, and those with a false inlined call.
 */
public class CheckCalls {
    private static final Set<String> classes = new HashSet<>();
    private static final Set<String> calls = new HashSet<>();

    private static void index(ClassNode type) {
        classes.add(type.name);
        for (MethodNode method : type.methods) {
            int line = 0;
            for (AbstractInsnNode step : method.instructions) {
                if (step instanceof LineNumberNode) line = ((LineNumberNode) step).line;
                if (step instanceof MethodInsnNode) {
                    calls.add(type.name + "." + method.name + ":" + line + " " + ((MethodInsnNode) step).name);
                }
            }
        }
    }

    private static boolean isInJar(String frame) {
        return frame.indexOf('.') > 0 && classes.contains(frame.substring(0, frame.lastIndexOf('.')));
    }

    public static void main(String[] args) throws IOException {
        try (ZipFile jar = new ZipFile(args[0])) {
            for (ZipEntry entry : Collections.list(jar.entries())) {
                if (!entry.getName().endsWith(".class")) continue;
                ClassNode type = new ClassNode();
                new ClassReader(jar.getInputStream(entry)).accept(type, 0);
                index(type);
            }
        }
        long checked = 0, falseCalls = 0, falseInlines = 0;
        for (String line : Files.readAllLines(Paths.get(args[1]))) {
            String[] frames = line.substring(0, line.lastIndexOf(' ')).split(";");
            long count = Long.parseLong(line.substring(line.lastIndexOf(' ') + 1));
            boolean anyChecked = false, falseCall = false, falseInline = false;
            for (int i = 1; i < frames.length; i++) {
                if (!isInJar(frames[i - 1]) || !isInJar(frames[i])) continue;
                // The JVM calls these from any instruction that first uses a class.
                if (frames[i].matches(".*\\.(<clinit>|loadClass).*")) continue;
                anyChecked = true;
                String site = frames[i - 1].replaceAll("_\\[.]$", "");
                if (calls.contains(site + " " + frames[i].replaceAll(".*\\.|(:\\d+)?_\\[.]$", ""))) continue;
                falseInline |= frames[i].endsWith("_[i]");
                falseCall |= !frames[i].endsWith("_[i]");
                System.out.println(site + " does not call " + frames[i] + " (" + count + " samples)");
            }
            checked += anyChecked ? count : 0;
            falseCalls += falseCall ? count : 0;
            falseInlines += falseInline ? count : 0;
        }
        System.out.println(checked + " " + falseCalls + " " + falseInlines);
    }
}
