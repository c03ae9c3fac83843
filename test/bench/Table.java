import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Gathers each round's figures, and prints their medians and quartiles as Markdown. */
final class Table {
    private final Map<String, Map<String, List<Double>>> rows = new LinkedHashMap<>();

    void record(String row, String column, double value) {
        rows.computeIfAbsent(row, key -> new LinkedHashMap<>())
            .computeIfAbsent(column, key -> new ArrayList<>())
            .add(value);
    }

    static double median(Stream<Double> values) {
        List<Double> sorted = values.sorted().collect(Collectors.toList());
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    private static String cell(List<Double> values) {
        if (values == null) return "";
        values.sort(null);
        int last = values.size() - 1;
        return String.format("%.1f (%.1f to %.1f)", median(values.stream()), values.get(last / 4),
                             values.get(last - last / 4));
    }

    void print(List<String> columns) {
        System.out.println("JDK " + Runtime.version() + "; median, and the quartiles of the rounds");
        System.out.println("| | " + String.join(" | ", columns) + " |\n" + "|---".repeat(columns.size() + 1) + "|");
        rows.forEach((row, cells) -> {
            System.out.print("| " + row + " |");
            for (String column : columns) System.out.print(" " + cell(cells.get(column)) + " |");
            System.out.println();
        });
    }
}
