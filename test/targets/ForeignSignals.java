/**
 * Handles and sends the signal in the property "signal". The handler is installed as the class is initialised,
 * and chains as the property "chaining" says. With an argument, it instead works in a handler that leaves that
 * many bytes of an alternate stack.
 */
@SuppressWarnings("restricted")
public class ForeignSignals {
    enum Chaining { NEVER, WHOLE, ALSO_NULL }

    static final int SIGNAL = Integer.getInteger("signal", 0);

    static {
        System.loadLibrary("foreignsignals");
        String chaining = System.getProperty("chaining");
        if (chaining != null) install(SIGNAL, Chaining.valueOf(chaining).ordinal());
    }

    static native void install(int signal, int chaining);

    static native long sendWhileBusy(int signal, int count);

    static native int received(boolean own);

    static native void burnOnAlternateStack(int room);

    public static void main(String[] args) {
        if (args.length > 0) {
            burnOnAlternateStack(Integer.parseInt(args[0]));
            return;
        }
        Budget.report("busy", sendWhileBusy(SIGNAL, 400));
        Budget.report("own", received(true));
        Budget.report("others", received(false));
    }
}
