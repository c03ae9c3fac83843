import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.locks.LockSupport;

/** A thread in each state, named after it, and any number of parked ones. */
public class WallStates {
    static final Object HELD = new Object();

    static void running() {
        while (true) Budget.burn(100);
    }

    static void sleep() throws InterruptedException {
        Thread.sleep(Long.MAX_VALUE >> 24);
    }

    static void park() {
        while (true) LockSupport.park();
    }

    static void monitor() {
        synchronized (HELD) {
            Budget.sink++;
        }
    }

    static void waits() throws InterruptedException {
        Object own = new Object();
        synchronized (own) {
            while (true) own.wait();
        }
    }

    static void io() throws java.io.IOException {
        new ServerSocket(0, 1, InetAddress.getLoopbackAddress()).accept();
    }

    public static void main(String[] args) throws Exception {
        synchronized (HELD) {
            for (int i = args.length > 0 ? Integer.parseInt(args[0]) : 0; i > 0; i--) Threads.start("crowd-" + i, WallStates::park);
            Threads.start("sleep", WallStates::sleep);
            Threads.start("park", WallStates::park);
            Threads.start("monitor", WallStates::monitor);
            Threads.start("wait", WallStates::waits);
            Threads.start("io", WallStates::io);
            if (!Boolean.getBoolean("idle")) Threads.start("running", WallStates::running);
            Thread.sleep(300);
            for (Life life = new Life(new String[0]); life.goesOn(); ) Thread.sleep(1000);
        }
    }
}
