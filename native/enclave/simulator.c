/* Linked into the simulator's image only.
 *
 * The SDK's simulator lacks SGX2: it would fill every page of the largest heap at the start. This
 * gives its allocator the growing heap that hardware has, with system calls, which run here.
 */
#include <stddef.h>

const _Bool securekeeper_simulated = 1;

extern int EDMM_supported;
size_t get_heap_size(void);
int __real_heap_init(void *base, size_t size, size_t least, int grows);

enum { MPROTECT = 10, MADVISE = 28, NO_ACCESS = 0, READ_WRITE = 3, DONT_NEED = 4 };

static int on_pages(long call, void *start, size_t size, long argument) {
    __asm__ volatile("syscall" : "+a"(call) : "D"(start), "S"(size), "d"(argument) : "rcx", "r11", "memory");
    return call != 0;
}

int __wrap_heap_init(void *base, size_t size, size_t least, int grows) {
    /* The SDK counts the pages that may be added only while it believes in SGX2. */
    EDMM_supported = 1;
    size = get_heap_size();
    EDMM_supported = grows;
    return __real_heap_init(base, size, least, 1);
}

int __wrap_mm_commit(void *start, size_t size) {
    return on_pages(MPROTECT, start, size, READ_WRITE);
}

int __wrap_mm_uncommit(void *start, size_t size) {
    return on_pages(MADVISE, start, size, DONT_NEED) || on_pages(MPROTECT, start, size, NO_ACCESS);
}
