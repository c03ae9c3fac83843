import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.Deflater;

/** Something to profile: makes up a web server's log, then parses, hashes, compresses and saves it. */
public class Demo {
    private static final Pattern REQUEST = Pattern.compile("GET (/[a-z]+)/\\d+ (\\d+)");
    private static final String[] PAGES = {"cart", "search", "item", "checkout"};

    static List<String> makeLog(Random random) {
        List<String> lines = new ArrayList<>();
        for (int i = 0; i < 2000; i++) {
            lines.add(String.format("GET /%s/%d %d", PAGES[random.nextInt(4)], random.nextInt(999), random.nextInt(9999)));
        }
        return lines;
    }

    static Map<String, Integer> bytesByPage(List<String> log) {
        Map<String, Integer> totals = new TreeMap<>();
        for (String line : log) {
            Matcher request = REQUEST.matcher(line);
            if (request.matches()) totals.merge(request.group(1), Integer.parseInt(request.group(2)), Integer::sum);
        }
        return totals;
    }

    static void archive(List<String> log, Path folder) throws Exception {
        byte[] text = String.join("\n", log).getBytes(StandardCharsets.UTF_8);
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        deflater.setInput(text);
        deflater.finish();
        byte[] packed = new byte[text.length];
        deflater.deflate(packed);
        deflater.end();
        Path file = Files.createTempFile(folder, "log", ".z");
        Files.write(file, packed);
        Files.write(file, MessageDigest.getInstance("SHA-256").digest(text));
        Files.delete(file);
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        for (long end = System.currentTimeMillis() + 60000; System.currentTimeMillis() < end; ) {
            List<String> log = makeLog(random);
            log.add(bytesByPage(log).toString());
            archive(log, Paths.get(args[0]));
        }
    }
}
