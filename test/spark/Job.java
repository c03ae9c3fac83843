import java.util.Arrays;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Burns a known amount of CPU time in the driver, and in eight tasks on the executors. */
public class Job {
    static long inDriver() {
        return Budget.burn(1000);
    }

    static long inTask(int number) {
        return Budget.burn(1000);
    }

    public static void main(String[] args) {
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("job"))) {
            Budget.report("driver", inDriver());
            Budget.report("tasks", spark.parallelize(Arrays.asList(1, 2, 3, 4, 5, 6, 7, 8), 8).map(Job::inTask).reduce(Long::sum));
        }
    }
}
