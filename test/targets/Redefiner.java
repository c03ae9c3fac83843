import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;

/** Redefines a class while threads run in it and keep the collector busy. It is its own -javaagent. */
public class Redefiner {
    static Instrumentation instrumentation;
    static volatile boolean finished;
    static volatile Object garbage;

    static class Victim {
        static void allocate(int depth) {
            if (depth > 0) allocate(depth - 1);
            garbage = new long[100];
        }
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    static void work() {
        while (!finished) Victim.allocate(20);
    }

    public static void main(String[] args) throws Exception {
        ClassDefinition same = new ClassDefinition(Victim.class, ClassFiles.read("Redefiner$Victim"));
        for (int i = 0; i < 2; i++) new Thread(Redefiner::work).start();
        try {
            for (int i = 0; i < 60; i++) {
                instrumentation.redefineClasses(same);
                if (i % 10 == 0) System.gc();
                Budget.burn(1);
            }
        } finally {
            finished = true;
        }
    }
}
