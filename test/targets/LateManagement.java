import java.lang.management.ClassLoadingMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Loads libmanagement only after two seconds, and then spends its time there. */
public class LateManagement {
    public static void main(String[] args) throws Exception {
        Thread.sleep(2000);
        if (new String(Files.readAllBytes(Paths.get("/proc/self/maps"))).contains("libmanagement")) {
            throw new IllegalStateException("libmanagement is loaded already");
        }
        // Its functions are mere jumps into the JVM, so only many cheap calls put samples in them.
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        for (Budget budget = new Budget(800); budget.remains(); ) {
            for (int i = 0; i < 1000; i++) Budget.sink = classes.getLoadedClassCount();
        }
    }
}
