import java.util.Random;

/** Recurses along random paths, so that almost every sample has a stack of its own. */
public class UniqueStacks {
    static final Random RANDOM = new Random(1);

    static int left(int depth) {
        return depth == 0 ? 0 : (RANDOM.nextBoolean() ? left(depth - 1) : right(depth - 1)) + 1;
    }

    static int right(int depth) {
        return depth == 0 ? 0 : (RANDOM.nextBoolean() ? left(depth - 1) : right(depth - 1)) + 2;
    }

    public static void main(String[] args) {
        Budget budget = new Budget(1500);
        while (budget.remains()) Budget.sink += left(1500);
        Budget.report("work", budget.spent());
    }
}
