/** Runs a task below one of 2^depth stacks, which the bits of a number choose. */
final class Forks {
    private Forks() {}

    static void left(int depth, int bits, Runnable task) {
        if (depth == 0) task.run();
        else if (bits % 2 == 0) left(depth - 1, bits >>> 1, task);
        else right(depth - 1, bits >>> 1, task);
    }

    static void right(int depth, int bits, Runnable task) {
        if (depth == 0) task.run();
        else if (bits % 2 == 0) left(depth - 1, bits >>> 1, task);
        else right(depth - 1, bits >>> 1, task);
    }
}
