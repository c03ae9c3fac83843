import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/** Calls C and C++, which call Java again. Given a copy of the library, it loads that and deletes it. */
@SuppressWarnings("restricted")
public class JniFrames {
    static native long descend(int millis);

    static native long callBack(int millis);

    static long calledBack(int millis) {
        return descend(millis);
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            System.loadLibrary("jniframes");
        } else {
            Path copy = Paths.get(args[0]).toAbsolutePath();
            System.load(copy.toString());
            Files.delete(copy);
        }
        descend(150);
        callBack(150);
    }
}
