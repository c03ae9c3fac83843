/** For a JVM that api_user.c creates. */
public class Embedded {
    static volatile Object sink;

    static native long callBack();

    static void run() {
        callBack();
        for (int i = 0; i < 2000; i++) sink = new byte[10000];
    }
}
