/* An allocator in two libraries, as with TBB's proxy. The one that is built with BACK_END maps memory under
 * its lock. */
#include <pthread.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

enum { HEADER = 16 };

void *back_end_allocate(size_t size);

#ifdef BACK_END

void *back_end_allocate(size_t size) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    char *pages = mmap(NULL, size + HEADER, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_mutex_unlock(&lock);
    return (char *)memcpy(pages, &size, sizeof size) + HEADER;
}

#else

void *malloc(size_t size) {
    return back_end_allocate(size);
}

void *calloc(size_t count, size_t size) {
    return back_end_allocate(count * size);
}

void free(void *block) {
    (void)block;
}

void *realloc(void *block, size_t size) {
    const size_t old = block ? *(const size_t *)((char *)block - HEADER) : 0;
    void *moved = back_end_allocate(size);
    return old ? memcpy(moved, block, old < size ? old : size) : moved;
}

#endif
