import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/** Threads that run side by side for unequal times. */
public class Workers {
    static long processNanos() {
        return ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getProcessCpuTime();
    }

    public static void main(String[] args) throws InterruptedException {
        Budget.report("process_before", processNanos());
        Thread[] workers = new Thread[3];
        for (int i = 0; i < workers.length; i++) {
            String name = "worker" + i;
            long millis = 200 << i;
            workers[i] = new Thread(() -> {
                Budget.burn(millis);
                Budget.report(name, Budget.threadNanos());
            }, name);
            workers[i].start();
        }
        for (Thread worker : workers) worker.join();
        Budget.report("process_after", processNanos());
    }
}
