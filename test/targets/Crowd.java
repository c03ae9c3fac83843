import java.io.FileInputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Phaser;

/** Keeps 300 threads alive at once, each of which works a little, and meanwhile opens 150 files. */
public class Crowd {
    static final int THREADS = 300, FILES = 150;

    static void member(Phaser everyone) {
        everyone.arriveAndAwaitAdvance();
        Budget.burn(16);
        everyone.arriveAndAwaitAdvance();
    }

    public static void main(String[] args) throws Exception {
        Budget.burn(20);
        Phaser everyone = new Phaser(THREADS + 1);
        for (int i = 0; i < THREADS; i++) new Thread(() -> member(everyone), "member").start();
        everyone.arriveAndAwaitAdvance();
        List<FileInputStream> files = new ArrayList<>();
        try {
            while (files.size() < FILES) files.add(new FileInputStream("/dev/null"));
        } finally {
            everyone.arriveAndAwaitAdvance();
        }
        for (FileInputStream file : files) file.close();
        Budget.report("files", files.size());
    }
}
