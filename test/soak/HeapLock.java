/**
 * The stresses share it, and whoever fills the heap or counts descriptors has it alone. It allocates nothing. The JDK's locks cannot
 * queue a thread while the heap is full, and that thread may then never get its turn.
 */
final class HeapLock {
    private int sharers, awaitedAlone;
    private boolean isHeldAlone;

    synchronized void take(boolean alone) throws InterruptedException {
        if (alone) {
            awaitedAlone++;
            while (isHeldAlone || sharers > 0) wait();
            awaitedAlone--;
            isHeldAlone = true;
        } else {
            while (isHeldAlone || awaitedAlone > 0) wait();
            sharers++;
        }
    }

    synchronized void release() {
        if (isHeldAlone) isHeldAlone = false;
        else sharers--;
        notifyAll();
    }
}
