import java.lang.reflect.InvocationTargetException;
import java.util.Random;

/** Throws, wraps and catches, through locks, finally blocks and reflection, with and without stack traces. */
public class Throwing {
    private static final Random random = new Random(1);
    private static final RuntimeException PREPARED = new IllegalStateException();
    static int unwound;

    static int fail(Object nothing, int[] empty) {
        switch (random.nextInt(6)) {
            case 0: return nothing.hashCode();
            case 1: return empty[unwound];
            case 2: return unwound / empty.length;
            case 3: return (Integer) (Object) empty;
            case 4: return Integer.parseInt("no number");
            default: throw PREPARED;
        }
    }

    static synchronized int locked(int depth) throws ReflectiveOperationException {
        return descend(depth);
    }

    public static int descend(int depth) throws ReflectiveOperationException {
        try {
            if (depth == 0) return fail(null, new int[0]);
            if (depth % 13 == 0) return (Integer) Throwing.class.getMethod("descend", int.class).invoke(null, depth - 1);
            return depth % 5 == 0 ? locked(depth - 1) : descend(depth - 1);
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(e);
        } finally {
            unwound++;
        }
    }

    /** Argument: milliseconds of CPU time. */
    public static void main(String[] args) throws ReflectiveOperationException {
        for (Budget budget = new Budget(Long.parseLong(args[0])); budget.remains(); ) {
            for (int i = 0; i < 100; i++) {
                try {
                    descend(random.nextInt(30));
                } catch (RuntimeException | InvocationTargetException e) {
                    unwound = 0;
                }
            }
        }
    }
}
