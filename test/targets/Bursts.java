import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** A thread that does two short pieces of work and rests, and times each part by the clock. */
public class Bursts {
    static long spin(long nanos) {
        long start = System.nanoTime(), now;
        do now = System.nanoTime(); while (now - start < nanos);
        return now - start;
    }

    static long first(long nanos) {
        return spin(nanos);
    }

    static long second(long nanos) {
        return spin(nanos);
    }

    static long rest(long nanos) {
        long start = System.nanoTime();
        LockSupport.parkNanos(nanos);
        return System.nanoTime() - start;
    }

    /** Arguments: microseconds of each piece, and milliseconds in all. */
    public static void main(String[] args) {
        long piece = Long.parseLong(args[0]) * 1000, first = 0, second = 0, rest = 0, planned = 0;
        // On a busy processor the thread starts on a tick, so a fixed cycle would be in step with the ticks.
        Random random = new Random(1);
        for (Life life = new Life(new String[] {args[1]}); life.goesOn(); planned += 2 * piece) {
            first += first(piece);
            second += second(piece);
            rest += rest(2 * piece + random.nextInt(1000000));
        }
        Budget.report("first", first);
        Budget.report("second", second);
        Budget.report("rest", rest);
        Budget.report("preempted", first + second - planned);
    }
}
