/**
 * The launcher attaches its thread again, as DestroyJavaVM, once main has returned. This keeps the new Thread's
 * constructor busy while it has a name but no id yet. It needs a JDK that still has a security manager.
 */
@SuppressWarnings("removal")
public class SlowExit extends SecurityManager {
    @Override
    public void checkPermission(java.security.Permission permission) {}

    @Override
    public void checkAccess(ThreadGroup group) {
        for (long end = System.nanoTime() + 100_000_000; System.nanoTime() < end;) Budget.sink++;
    }

    public static void main(String[] args) {
        Budget.burn(30);
        System.setSecurityManager(new SlowExit());
    }
}
