import java.io.FileInputStream;
import java.io.IOException;

/** Three phases of unequal length on one thread; the last is spent in the kernel. */
public class Phases {
    static long large() {
        return Budget.burn(500);
    }

    static long small() {
        return Budget.burn(100);
    }

    static long kernel() throws IOException {
        Budget budget = new Budget(300);
        byte[] bytes = new byte[8192];
        try (FileInputStream in = new FileInputStream("/dev/urandom")) {
            while (budget.remains()) {
                for (int i = 0; i < 8; i++) Budget.sink += in.read(bytes);
            }
        }
        return budget.spent();
    }

    public static void main(String[] args) throws IOException {
        Budget.burn(20);
        Budget.report("large", large());
        Budget.report("small", small());
        Budget.report("kernel", kernel());
    }
}
