import java.lang.reflect.Field;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;
import sonde.Sonde;

/** Traces a method beside the JDK's recorder. The argument says whether this JDK forbids that under the settings "profile". */
public class Recorded {
    static final String TRACE = "start,trace=Recorded$Traced.work";

    static class Traced {
        static void work() {}
    }

    static int rewritings() throws ReflectiveOperationException {
        Field count = Class.class.getDeclaredField("classRedefinedCount");
        count.setAccessible(true);
        return count.getInt(Traced.class);
    }

    static Recording record(String settings) throws Exception {
        Recording recording = new Recording(Configuration.getConfiguration(settings));
        recording.start();
        return recording;
    }

    static void traceOneCall(String options) throws Exception {
        Sonde.execute(TRACE + options);
        Traced.work();
        Check.has(Sonde.execute("stop,summary"), "^ +1 .*Recorded.Traced.work");
    }

    public static void main(String[] args) throws Exception {
        boolean forbids = Boolean.parseBoolean(args[0]);
        Traced.work();
        Sonde.execute(TRACE);
        Recording profile = record("profile");
        Sonde.execute("stop");
        Check.equal(rewritings(), forbids ? 1 : 2);
        if (forbids) Check.thrown(IllegalStateException.class, "stacks of old objects", () -> traceOneCall(""));
        else traceOneCall("");
        Check.equal(rewritings(), forbids ? 1 : 4);
        profile.close();

        record("default");
        traceOneCall("");
        traceOneCall(",jfrsync=profile,file=out.jfr");
        Check.equal(rewritings(), forbids ? 5 : 8);
    }
}
