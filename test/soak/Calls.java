/** Methods of the shapes that rewriting could break. Each result follows from the arguments. */
final class Calls {
    static final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1;
        int unwound;
    }

    final long value;

    Calls(long value) {
        if (value < 0) throw new Refusal();
        this.value = value;
    }

    Calls(int depth, boolean throwing) {
        this(descend(depth, throwing));
    }

    static long descend(int depth, boolean throwing) {
        if (depth == 0) return new Calls(throwing ? -1 : 0).value;
        try {
            return depth + descend(depth - 1, throwing);
        } catch (Refusal refusal) {
            refusal.unwound++;
            throw refusal;
        }
    }

    synchronized double mix(byte small, long large, double real, Object same) {
        if (same != this) throw new Refusal();
        return small + large * real + value;
    }

    static void checkAll(int depth) {
        Calls made = new Calls(depth, false);
        Stresses.check(made.mix((byte) -3, 1L << 40, 0.5, made) == (1L << 39) - 3 + depth * (depth + 1) / 2, "a call's result");
        try {
            Stresses.check(false, "a constructor returned " + new Calls(depth, true).value);
        } catch (Refusal refusal) {
            Stresses.check(refusal.unwound == depth, "the number of handlers that ran");
        }
        try {
            Stresses.check(false, "a method returned " + made.mix((byte) 0, 0, 0, null));
        } catch (Refusal refusal) {
            Stresses.check(!Thread.holdsLock(made), "a monitor that outlasts an exception");
        }
    }
}
