import java.io.File;
import java.util.Random;

/**
 * Nearly every sample has a deep stack of its own, so a profile is soon large. On the file "return.go" it works a little
 * more, so that much is still to be sent, and ends.
 */
public class CliManyStacks {
    static final Random random = new Random(1);
    static volatile long value;

    static void descend(int depth) {
        if (depth == 0) {
            for (int i = 0; i < 100000; i++) value++;
        } else if (random.nextBoolean()) {
            descend(depth - 1);
        } else {
            aside(depth - 1);
        }
    }

    static void aside(int depth) {
        descend(depth);
    }

    public static void main(String[] args) {
        for (Life life = new Life(args); life.goesOn() && !new File("return.go").exists(); ) descend(1000);
        for (Budget budget = new Budget(200); budget.remains(); ) descend(1000);
    }
}
