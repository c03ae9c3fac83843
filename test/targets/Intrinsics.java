import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.zip.CRC32;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/** Spends its time in the stubs that the JVM generates for copying, hashing, ciphers and big numbers. */
public class Intrinsics {
    static final byte[] FROM = new byte[16384], TO = new byte[16384];
    static final BigInteger A = BigInteger.ONE.shiftLeft(2000).subtract(BigInteger.TEN), B = A.shiftRight(3);
    static int length = FROM.length;

    static void copy() {
        System.arraycopy(FROM, 0, TO, 0, length);
    }

    static void checksum(CRC32 crc) {
        crc.update(FROM, 0, length);
    }

    static void digest(MessageDigest sha) {
        sha.update(FROM, 0, 1024);
    }

    static void encrypt(Cipher aes) throws Exception {
        aes.update(FROM, 0, 1024, TO);
    }

    static int multiply() {
        return A.multiply(B).signum();
    }

    public static void main(String[] args) throws Exception {
        CRC32 crc = new CRC32();
        MessageDigest sha = MessageDigest.getInstance("SHA-256");
        Cipher aes = Cipher.getInstance("AES/CBC/NoPadding");
        aes.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16], "AES"));
        for (Budget budget = new Budget(800); budget.remains(); ) {
            for (int i = 0; i < 200; i++) {
                copy();
                checksum(crc);
                digest(sha);
                encrypt(aes);
                Budget.sink += multiply();
            }
        }
    }
}
