/** A hot loop whose objects do not escape, so that compiled code allocates none. */
public class NoEscape {
    final long x, y;

    NoEscape(long x, long y) {
        this.x = x;
        this.y = y;
    }

    static long sum(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            NoEscape point = new NoEscape(i, sum);
            sum += point.x ^ point.y;
        }
        return sum;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20000; i++) Budget.sink += sum(100);
        long before = AllocSizes.allocated();
        for (int i = 0; i < 1000; i++) Budget.sink += sum(10000);
        Budget.report("allocated", AllocSizes.allocated() - before);
    }
}
