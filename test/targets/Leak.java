import java.util.ArrayList;
import java.util.List;

/** Keeps 64 MB, a little at a time, among forty times as much garbage. */
public class Leak {
    static final List<Object> KEPT = new ArrayList<>();
    static Object sink;

    static void leak() {
        KEPT.add(new long[510]);
    }

    static void churn() {
        for (int i = 0; i < 160; i++) sink = new byte[1008];
    }

    public static void main(String[] args) {
        for (int i = 0; i < 16384; i++) {
            leak();
            churn();
        }
        if (args.length > 0) System.gc();
        for (int i = 0; i < 100; i++) churn();
        Budget.report("kept", 4096L * KEPT.size());
    }
}
