import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/** Invalidates its compiled code again and again, while many frames of it are on the stack. */
public class Deoptimising {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle CURRENT = SITE.dynamicInvoker();

    static void change(int value) {
        SITE.setTarget(MethodHandles.constant(int.class, value));
    }

    static int down(int depth, int value) throws Throwable {
        if (depth > 0) return down(depth - 1, value) + (int) CURRENT.invokeExact();
        if (value != 0) change(value);
        return 0;
    }

    static int storm() throws Throwable {
        int wrong = 0;
        for (int round = 1; round <= 100; round++) {
            for (int i = 0; i < 100; i++) down(20, 0);
            if (down(500, round) != 500 * round) wrong++;
        }
        return wrong;
    }

    public static void main(String[] args) throws Throwable {
        Budget.report("wrong", storm());
    }
}
