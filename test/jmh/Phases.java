package bench;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.CompilerControl;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

/** Works and allocates in one method while JMH warms up, and in another while it measures. */
@State(Scope.Thread)
public class Phases {
    @Benchmark
    public long[] run(IterationParams iteration) {
        return iteration.getType() == IterationType.WARMUP ? warming() : measured();
    }

    // If it were inlined, the compiler's debug information could put an instruction of the caller in it.
    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    static long[] warming() {
        return fill(new long[1000]);
    }

    static long[] measured() {
        return fill(new long[1000]);
    }

    static long[] fill(long[] numbers) {
        for (int i = 1; i < numbers.length; i++) numbers[i] = numbers[i - 1] * 31 + i;
        return numbers;
    }
}
