import java.util.function.LongSupplier;

/** Works as many calls deep as its argument says, below a lambda. */
public class Recursion {
    static long down(int depth) {
        return depth == 1 ? Budget.burn(200) : down(depth - 1) + 1;
    }

    public static void main(String[] args) {
        Budget.burn(1);
        LongSupplier work = () -> down(Integer.parseInt(args[0]));
        work.getAsLong();
    }
}
