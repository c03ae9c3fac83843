import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Random;

/** Writes COUNT classes into FOLDER, full of the generics, lambdas and switches that keep javac busy. */
public class JavacSources {
    private static final String[] BODIES = {
        "return items.stream().filter(s -> s.length() > %d).map(String::trim)"
            + ".collect(Collectors.groupingBy(String::length, TreeMap::new, Collectors.counting())).size();",
        "int sum = 0; for (String s : items) { switch (s) { case \"a\": sum += %d; break;"
            + " case \"b\": continue; default: sum ^= (s + sum).hashCode(); } } return sum;",
        "try (StringReader in = new StringReader(items.toString())) { return in.read() + %d; }"
            + " catch (IOException | IllegalStateException e) { throw new RuntimeException(e); }"
            + " finally { cache.clear(); }",
        "return new Comparator<List<? extends CharSequence>>() { public int compare(List<? extends CharSequence> a,"
            + " List<? extends CharSequence> b) { return a.size() - b.size() + %d; } }.compare(items, items);",
        "return cache.computeIfAbsent(items.get(%d), k -> new ArrayList<>()).stream()"
            + ".sorted(Comparator.<T>naturalOrder().reversed()).mapToInt(Object::hashCode).sum();",
    };

    public static void main(String[] args) throws IOException {
        Path folder = Files.createDirectories(Paths.get(args[0]));
        Random random = new Random(1);
        for (int id = 0, count = Integer.parseInt(args[1]); id < count; id++) {
            try (PrintWriter out = new PrintWriter(folder.resolve("C" + id + ".java").toFile(), "UTF-8")) {
                out.println("import java.io.*; import java.util.*; import java.util.stream.*;");
                out.printf("public class C%d<T extends Comparable<T>> {%n", id);
                out.println("final Map<String, List<T>> cache = new HashMap<>();");
                out.printf("int next(List<String> items) { return new C%d<String>().m0(items); }%n", random.nextInt(count));
                for (int method = 0; method < 12; method++) {
                    String body = String.format(BODIES[random.nextInt(BODIES.length)], random.nextInt(100));
                    out.printf("int m%d(List<String> items) { %s }%n", method, body);
                }
                out.println("}");
            }
        }
    }
}
