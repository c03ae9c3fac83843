/**
 * Watches the clock at the bottom of a stack of a given depth, and adds up the nanoseconds that
 * were taken from it. Each millisecond it takes another random path down, so no two stacks are alike.
 */
public class Stalls {
    /** Longer than a turn of the loop, and shorter than losing the processor to another thread. */
    private static final long SHORTEST = 1_000, LONGEST = 1_000_000;

    private static long random = 1, stalled;

    private static int watch() {
        long last = System.nanoTime();
        for (long end = last + 1_000_000; last < end; ) {
            long now = System.nanoTime();
            if (now - last > SHORTEST && now - last < LONGEST) stalled += now - last;
            last = now;
        }
        return 0;
    }

    private static boolean toss() {
        random = random * 6364136223846793005L + 1442695040888963407L;
        return random < 0;
    }

    private static int north(int depth) {
        return depth == 0 ? watch() : 1 + (toss() ? east(depth - 1) : south(depth - 1));
    }

    private static int east(int depth) {
        return depth == 0 ? watch() : 2 + (toss() ? south(depth - 1) : west(depth - 1));
    }

    private static int south(int depth) {
        return depth == 0 ? watch() : 3 + (toss() ? west(depth - 1) : north(depth - 1));
    }

    private static int west(int depth) {
        return depth == 0 ? watch() : 4 + (toss() ? north(depth - 1) : east(depth - 1));
    }

    static long during(int millis, int depth) {
        stalled = 0;
        for (int i = 0; i < millis; i++) north(depth);
        return stalled;
    }
}
