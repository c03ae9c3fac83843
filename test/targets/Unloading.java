import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.management.ManagementFactory;

/**
 * Loads, runs and unloads copies of one class, which differ only in their numbers and so take each other's
 * addresses. Even ones are called from even(), and odd ones from odd(). Arguments: copies, milliseconds each.
 */
public class Unloading {
    public static class Shape00000 implements Runnable {
        static void spin00000() {
            long x = sink;
            for (int i = 0; i < 20000; i++) x = x * 31 + i;
            sink = x;
        }

        static volatile long sink;

        @Override
        public void run() {
            spin00000();
        }
    }

    static class Loader extends ClassLoader {
        Runnable copy(int number) throws ReflectiveOperationException {
            String template = new String(ClassFiles.read("Unloading$Shape00000"), ISO_8859_1);
            byte[] bytes = template.replace("00000", String.format("%05d", number)).getBytes(ISO_8859_1);
            return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static void even(Runnable shape, int millis) {
        for (Budget budget = new Budget(millis); budget.remains(); ) shape.run();
    }

    static void odd(Runnable shape, int millis) {
        for (Budget budget = new Budget(millis); budget.remains(); ) shape.run();
    }

    static void runCopy(int number, int millis) throws ReflectiveOperationException {
        if (number % 2 == 0) even(new Loader().copy(number), millis);
        else odd(new Loader().copy(number), millis);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        System.out.println("ready");
        for (int number = 1; number <= Integer.parseInt(args[0]); number++) {
            runCopy(number, Integer.parseInt(args[1]));
            System.gc();
        }
        Budget.report("unloaded", ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
    }
}
