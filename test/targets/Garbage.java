/** Keeps the collector moving live objects. */
public class Garbage {
    static final Object[] LIVE = new Object[50000];

    static void allocate() {
        for (int i = 0; i < LIVE.length; i++)
            LIVE[i] = new int[16];
    }

    public static void main(String[] args) {
        for (Budget budget = new Budget(args.length > 0 ? Integer.parseInt(args[0]) : 400); budget.remains();)
            allocate();
    }
}
