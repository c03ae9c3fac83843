/** Waits for a native mutex that it holds: for ever, or with an argument for a second at most, and then collects. */
public class NativeDeadlock {
    static native void lockTwice(boolean givesUp);

    public static void main(String[] args) {
        System.loadLibrary("nativedeadlock");
        System.out.println("ready");
        lockTwice(args.length > 0);
        System.gc();
    }
}
