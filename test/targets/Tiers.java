/** A short chain of calls, for the tests to hold in one tier or another. They find lines by the comments. */
public class Tiers {
    static volatile int count;

    /** The compilers record no position for plain arithmetic, but do for these. */
    static void leaf() {
        count++; count++; count++; count++; count++; count++; count++; count++; // in leaf
    }

    static void middle() {
        for (int i = 0; i < 1000; i++) {
            leaf(); // calls leaf
        }
    }

    static void outer() {
        for (int i = 0; i < 10; i++) {
            middle(); // calls middle
        }
    }

    public static void main(String[] args) {
        for (Budget budget = new Budget(300); budget.remains(); ) {
            outer(); // calls outer
        }
    }
}
