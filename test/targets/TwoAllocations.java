/** Two inlined methods allocate. The second clears 16 KB, and so takes nearly all the time. */
public class TwoAllocations {
    static Object kept;

    static void small() {
        kept = new Object();
    }

    static void large() {
        kept = new long[2048];
    }

    static void both() {
        small();
        large();
    }

    public static void main(String[] arguments) {
        for (Budget budget = new Budget(1000); budget.remains(); ) {
            for (int i = 0; i < 1000; i++) both();
        }
    }
}
