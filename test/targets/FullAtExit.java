/** Ends while daemons go on allocating. A concurrent collector has stopped by then, so the heap fills for good. */
public class FullAtExit {
    static volatile Object sink;

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 4; i++) {
            Thread daemon = new Thread(() -> {
                while (true) sink = new byte[4096];
            });
            daemon.setDaemon(true);
            daemon.start();
        }
        Thread.sleep(300);
    }
}
