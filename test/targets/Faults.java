/** Keeps the JVM's own fault handler busy, with stack overflows and null checks. */
public class Faults {
    static final Faults[] SOME_NULL = {new Faults(), null};
    int field = 1;

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    static int read(Faults faults) {
        return faults.field;
    }

    public static void main(String[] args) {
        int overflows = 0, nulls = 0;
        for (int round = 0; round < 100; round++) {
            try {
                overflow(0);
            } catch (StackOverflowError e) {
                overflows++;
            }
            for (int i = 0; i < 200; i++) {
                try {
                    Budget.sink += read(SOME_NULL[i % 2]);
                } catch (NullPointerException e) {
                    nulls++;
                }
            }
        }
        Budget.report("overflows", overflows);
        Budget.report("nulls", nulls);
    }
}
