/** Fixed work in six stages, of which parse is a tenth. The arguments are the rounds, and how often each parses. */
public class Stages {
    static volatile long number = 1;

    static void work(int tenths) {
        long sum = number;
        for (int i = 0; i < tenths * 100000; i++) sum = sum * 31 + (sum >>> 7);
        number = sum;
    }

    static void read() {
        work(1);
    }

    static void parse() {
        work(1);
    }

    static void check() {
        work(1);
    }

    static void plan() {
        work(2);
    }

    static void render() {
        work(3);
    }

    static void send() {
        work(2);
    }

    public static void main(String[] args) throws Exception {
        Threads.start("stage-" + System.nanoTime() % 100, () -> {
            for (int round = Integer.parseInt(args[0]); round > 0; round--) {
                read();
                for (int i = Integer.parseInt(args[1]); i > 0; i--) parse();
                check();
                plan();
                render();
                send();
            }
        });
        Threads.joinAll();
    }
}
