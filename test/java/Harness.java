/** Declares only some of the natives, loads the library itself, and says what JMH says. */
@SuppressWarnings("restricted")
public class Harness {
    static final class JavaApi {
        JavaApi(String pathOrNull) {
            if (pathOrNull == null) System.loadLibrary("asyncProfiler");
            else System.load(pathOrNull);
        }

        native void start0(String event, long interval, boolean reset);

        native void stop0();

        native String execute0(String command) throws java.io.IOException;

        native long getSamples();

        native void filterThread0(Thread thread, boolean wanted);
    }

    public static void main(String[] args) throws Exception {
        JavaApi api = new JavaApi(args.length > 0 ? args[0] : null);
        Check.that(!api.execute0("version").startsWith("1."), "an old version");
        String settings = "event=cpu,threads=true,simple=true,sig=true,ann=true,alluser=true,framebuf=5000000,"
                + "width=1200,cstack=lbr,filter";
        for (String tail : new String[] {"event=cpu,file=jmh.jfr", settings}) {
            for (int measuring = 0; measuring < 2; measuring++) {
                api.execute0("start," + tail);
                api.filterThread0(null, true);
                if (measuring == 0) Check.first();
                else Check.second();
                api.execute0("stop");
            }
        }
        Check.that(api.getSamples() >= 5, "too few samples");
        String[] dumps = {"flat=200,traces=200 summary.txt", "collapsed collapsed.csv", "flamegraph forward.html",
            "flamegraph,reverse reverse.html", "tree tree.html"};
        for (String dump : dumps) {
            Check.equal(api.execute0(dump.replace(" ", "," + settings + ",file=")), "OK");
        }
    }
}
