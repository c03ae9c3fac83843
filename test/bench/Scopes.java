import sonde.Sonde;

/** Enters and leaves labels with known strings. Prints the picoseconds of a scope in the fastest batch. */
public class Scopes {
    private static final String[] ENDPOINTS = {"/checkout", "/search", "/cart", "/login"};
    private static final int COUNT = 200000;

    static void batch() {
        for (int i = 0; i < COUNT; i++) Sonde.label("endpoint", ENDPOINTS[i % ENDPOINTS.length]).close();
    }

    static void measure() {
        long fastest = Long.MAX_VALUE;
        for (int batch = 0; batch < 100; batch++) {
            long start = System.nanoTime();
            batch();
            fastest = Math.min(fastest, System.nanoTime() - start);
        }
        System.out.println("fastest " + fastest * 1000 / COUNT);
    }

    public static void main(String[] args) throws Exception {
        Sonde.execute("start,event=cpu");
        Runnable task = Scopes::measure;
        if (args[0].equals("platform")) task.run();
        else ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
    }
}
