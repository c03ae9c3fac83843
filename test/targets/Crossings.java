/**
 * One chain of tiny methods, so that nearly every sample finds a frame half built or half removed. The test holds
 * each in the tier that it is named after.
 */
public class Crossings {
    interface Link {
        int virtualC2(int n);
    }

    static class First implements Link {
        public int virtualC2(int n) { return interpretedLast(n) + 1; }
    }

    static class Second implements Link {
        public int virtualC2(int n) { return interpretedLast(n) + 2; }
    }

    static class Third implements Link {
        public int virtualC2(int n) { return interpretedLast(n) + 3; }
    }

    static final Link[] LINKS = {new First(), new Second(), new Third()};
    static final long[] FROM = new long[40], TO = new long[40];
    static volatile int count;

    static void inlined(int n) {
        for (int i = 0; i < 16 + n % 4; i++) count++;
    }

    static int lastC2(int n) {
        inlined(n);
        System.arraycopy(FROM, 0, TO, 0, 20 + n % 16);
        return n;
    }

    static int interpretedLast(int n) { return lastC2(n) + 1; }

    static int callerC2(int n) { return LINKS[n % 3].virtualC2(n) + 1; }

    static int middleC1(int n) { return callerC2(n) + 1; }

    static int interpretedSecond(int n) { return middleC1(n) + 1; }

    static int interpretedFirst(int n) { return interpretedSecond(n) + 1; }

    /** Has more arguments than registers, which the adapter must move. */
    static int firstC1(int n, int a, int b, int c, int d, int e, int f, int g, int h, int i) {
        return interpretedFirst(n) + i;
    }

    static void interpretedLoop() {
        for (int n = 0; n < 1000; n++) count += firstC1(n, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    }

    public static void main(String[] args) {
        for (Budget budget = new Budget(Long.parseLong(args[0])); budget.remains(); ) interpretedLoop();
    }
}
