import java.util.Random;

/** Works while the walkers are fed nonsense. Needs a run by ctimer. Arguments: a seed, and how many walks. */
@SuppressWarnings("restricted")
public class Scrambled {
    static native void begin(long seed);

    static native long walks();

    public static void main(String[] args) throws Throwable {
        Random random = new Random(Long.parseLong(args[0]));
        System.loadLibrary("scramble");
        begin(random.nextLong());
        while (walks() < Long.parseLong(args[1])) {
            Stresses.compute(random);
            Stresses.deoptimise(random);
            Stresses.unload(random);
            Stresses.libraries(random);
            Stresses.calls(random);
            Stresses.malloc(random);
            Stresses.mutexes(random);
            if (Stresses.HAS_VIRTUAL) Stresses.virtual(random);
            System.out.println(walks() + " walks");
        }
        Budget.report("walks", walks());
    }
}
