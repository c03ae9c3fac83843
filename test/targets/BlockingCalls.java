import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.concurrent.atomic.AtomicLong;

/** Makes the calls that a signal would cut short, again and again, and counts those that it did. */
@SuppressWarnings("restricted")
public class BlockingCalls {
    static final AtomicLong CALLS = new AtomicLong(), CUT_SHORT = new AtomicLong();
    static final String[] KINDS = {"poll", "epoll_wait", "select", "nanosleep", "accept", "connect"};

    /** False if the call failed with EINTR. */
    static native boolean call(int kind, int millis);

    static boolean javaAccept(int millis) throws java.io.IOException {
        long start = System.nanoTime();
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            server.setSoTimeout(millis + 20);
            server.accept();
        } catch (SocketTimeoutException expected) {
            return System.nanoTime() - start > (millis + 10) * 1000000L;
        }
        return false;
    }

    /** Connects until the server's queue is full. After a signal, JDK 8 and 11 would wait all over again. */
    static void timedConnect() throws java.io.IOException {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            while (true) new Socket().connect(server.getLocalSocketAddress(), 100);
        } catch (SocketTimeoutException expected) {
            CALLS.incrementAndGet();
        }
    }

    static void endlessAccept() throws java.io.IOException {
        new ServerSocket(0, 1, InetAddress.getLoopbackAddress()).accept();
        CUT_SHORT.incrementAndGet();
    }

    /** Arguments: milliseconds in all, milliseconds of each call, and microseconds of work between. */
    public static void main(String[] args) throws Exception {
        System.loadLibrary("blockingcalls");
        Life life = new Life(args);
        int millis = Integer.parseInt(args[1]);
        for (int i = 0; i <= KINDS.length; i++) {
            int kind = i;
            Threads.start(kind < KINDS.length ? KINDS[kind] : "java", () -> {
                while (life.goesOn()) {
                    Bursts.spin(Long.parseLong(args[2]) * 1000);
                    CALLS.incrementAndGet();
                    if (!(kind < KINDS.length ? call(kind, millis) : javaAccept(millis))) CUT_SHORT.incrementAndGet();
                }
            });
        }
        Threads.start("timed", BlockingCalls::timedConnect);
        Threads.daemon("endless", BlockingCalls::endlessAccept);
        Threads.joinAll();
        Budget.report("calls", CALLS.get());
        Budget.report("cut_short", CUT_SHORT.get());
    }
}
