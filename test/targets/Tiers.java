/** A short chain of calls, for the tests to hold in one tier or another. They find lines by the comments. */
public class Tiers {
    static long state = 1;

    static long leaf(long x) {
        return ((x * x ^ x >>> 7) * x ^ x >>> 9) * x * x ^ x >>> 11; // in leaf
    }

    static void middle() {
        long x = state;
        for (int i = 0; i < 1000; i++) {
            x += leaf(x + i); // calls leaf
        }
        state = x & 0xff;
    }

    static void outer() {
        for (int i = 0; i < 100; i++) {
            middle(); // calls middle
        }
    }

    public static void main(String[] args) {
        for (Budget budget = new Budget(300); budget.remains(); ) {
            outer(); // calls outer
        }
    }
}
