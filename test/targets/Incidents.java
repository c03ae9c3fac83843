import java.io.File;
import java.util.ArrayList;
import java.util.List;

/** Sleeps until a file "NAME.go" tells it to have that incident, and then prints "NAME done". */
public class Incidents {
    private static final List<byte[]> HELD = new ArrayList<>();

    static void call(long milliseconds) throws InterruptedException {
        Thread.sleep(milliseconds);
    }

    static void spike() {
        for (int i = 0; i < 5; i++) Idle.burn();
    }

    static void grow(int megabytes) throws InterruptedException {
        for (int i = 0; i < megabytes; i++) {
            HELD.add(new byte[1 << 20]);
            Thread.sleep(3);
        }
    }

    static void have(String incident) throws InterruptedException {
        if (incident.equals("quick")) call(30);
        if (incident.equals("slow")) call(300);
        if (incident.equals("stuck")) call(Long.MAX_VALUE);
        if (incident.equals("many")) for (int i = 0; i < 15; i++) call(210);
        if (incident.equals("pause")) System.gc();
        if (incident.equals("spike")) spike();
        if (incident.equals("grow")) grow(120);
        if (incident.equals("burst")) grow(Integer.MAX_VALUE);
    }

    public static void main(String[] args) throws InterruptedException {
        for (Life life = new Life(args); life.goesOn(); Thread.sleep(20)) {
            for (String name : new File(".").list()) {
                if (!name.endsWith(".go") || !new File(name).delete()) continue;
                have(name.replace(".go", ""));
                System.out.println(name.replace(".go", " done"));
            }
        }
    }
}
