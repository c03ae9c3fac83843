import java.io.File;
import java.util.Arrays;

/** Initialises a main class, says "ready", runs it once the file "go" exists, says "done" and stays. */
public class Cued {
    public static void main(String[] args) throws Exception {
        Class<?> target = Class.forName(args[0]);
        Life life = new Life(new String[0]);
        while (life.goesOn() && !new File("go").exists()) Thread.sleep(10);
        target.getMethod("main", String[].class).invoke(null, (Object) Arrays.copyOfRange(args, 1, args.length));
        System.out.println("done");
        while (life.goesOn()) Thread.sleep(1000);
    }
}
