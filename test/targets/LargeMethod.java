/** A method so large that C2 renumbers its nodes. Nearly all of its time is in spin, and almost none in prepare. */
public class LargeMethod {
    static final int[][] TABLE = new int[64][64];
    static long sink;

    static int prepare1(int at) {
        return TABLE[at & 63][TABLE[(at + 1) & 63][at & 31]];
    }

    static int prepare4(int at) {
        return prepare1(at) + prepare1(at + 3) + prepare1(at + 5) + prepare1(at + 7);
    }

    static int prepare16(int at) {
        return prepare4(at) + prepare4(at + 11) + prepare4(at + 13) + prepare4(at + 17);
    }

    static long spin(long value, int[] row) {
        for (int i = 0; i < 20_000; i++) {
            value = value * 6364136223846793005L + row[(int) (value >>> 58)];
        }
        return value;
    }

    static long work(int at) {
        return spin(prepare16(at) + prepare16(at + 19) + prepare16(at + 23) + at, TABLE[at & 63]);
    }

    public static void main(String[] arguments) {
        for (int at = 0; ; at++) {
            if (at == 3000) {
                System.out.println("ready");
            }
            sink += work(at);
        }
    }
}
