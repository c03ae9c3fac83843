/** Two named threads that each allocate one kind of array. */
public class AllocatingTarget {
    static volatile Object sink;

    static void allocate(boolean boxed) {
        for (int i = 0; i < 1000; i++) sink = boxed ? new Integer[32 << 10] : new int[32 << 10];
    }

    public static void main(String[] args) throws Exception {
        Threads.start("AllocThread-1", () -> allocate(true));
        Threads.start("AllocThread-2", () -> allocate(false));
        Threads.joinAll();
    }
}
