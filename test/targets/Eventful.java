import java.nio.ByteBuffer;

/** Sleeps 200 times, and has the JVM call malloc 300 times. */
public class Eventful {
    static void nap() throws InterruptedException {
        for (int i = 0; i < 200; i++) Thread.sleep(1);
    }

    static void reserve() {
        for (int i = 0; i < 300; i++) Budget.sink += ByteBuffer.allocateDirect(0x4d20).capacity();
    }

    public static void main(String[] args) throws InterruptedException {
        nap();
        reserve();
        Budget.report("burn", Budget.burn(100));
    }
}
