/* The C library's calls on /dev/sgx_enclave and /dev/sgx_provision. All others pass through. */
#include "machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct enclave *enclaves;

void lock(void) {
    pthread_mutex_lock(&mutex);
}

void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

int refuse(int error, const char *why) {
    fprintf(stderr, "The SGX stand-in refuses: %s\n", why);
    return error;
}

struct enclave *enclave_at(uint64_t address) {
    struct enclave *each = enclaves;
    while (each && !page_at(each, address)) each = each->next;
    return each;
}

static struct enclave **link_to(int fd) {
    struct enclave **link = &enclaves;
    while (*link && (*link)->fd != fd) link = &(*link)->next;
    return link;
}

/* Unlocks, and returns as a system call does. */
static int answer(int error) {
    unlock();
    if (error) errno = error;
    return error ? -1 : 0;
}

bool is_provision_device(int fd) {
    char link[32], target[64] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, target, sizeof target - 1) > 0 && strstr(target, "sgx_provision");
}

static int open_enclave(void) {
    int fd = memfd_create("sgx_enclave", 0);
    if (fd < 0) return fd;
    struct enclave *enclave = calloc(1, sizeof *enclave);
    lock();
    *enclave = (struct enclave){.fd = fd, .allowed_flags = DEBUG | MODE64 | KSS, .next = enclaves};
    enclaves = enclave;
    unlock();
    return fd;
}

EXPORT int open(const char *path, int flags, ...) {
    if (!strcmp(path, "/dev/sgx_enclave")) return open_enclave();
    if (!strcmp(path, "/dev/sgx_provision")) return memfd_create("sgx_provision", 0);
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return ((__typeof__(open) *)dlsym(RTLD_NEXT, "open"))(path, flags, mode);
}

EXPORT __typeof__(open64) open64 __attribute__((alias("open")));

/* The driver also waits for the last mapping to go, which Intel's runtime does next. */
EXPORT int close(int fd) {
    lock();
    struct enclave **link = link_to(fd), *enclave = *link;
    if (enclave) {
        *link = enclave->next;
        EVP_MD_CTX_free(enclave->measurement);
        free(enclave->pages);
        free(enclave);
    }
    unlock();
    return syscall(SYS_close, fd);
}

EXPORT int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    lock();
    struct enclave *enclave = *link_to(fd);
    if (enclave) return answer(driver_ioctl(enclave, (unsigned)request, argument));
    unlock();
    return syscall(SYS_ioctl, fd, request, argument);
}

EXPORT void *mmap(void *start, size_t size, int protection, int flags, int fd, off_t offset) {
    lock();
    struct enclave *enclave = flags & MAP_ANONYMOUS ? NULL : *link_to(fd);
    if (!enclave) {
        unlock();
        return (void *)syscall(SYS_mmap, start, size, protection, flags, fd, offset);
    }
    int error = (flags & MAP_TYPE) == MAP_PRIVATE ? refuse(EINVAL, "a private mapping")
                : !(flags & MAP_FIXED)            ? refuse(ENOSYS, "a mapping with no address, which is not modelled")
                                                  : map_pages(enclave, (uint64_t)start, size, protection, true);
    return answer(error) ? MAP_FAILED : start;
}

EXPORT void *mmap64(void *start, size_t size, int protection, int flags, int fd, off64_t offset) {
    return mmap(start, size, protection, flags, fd, offset);
}

EXPORT int mprotect(void *start, size_t size, int protection) {
    lock();
    struct enclave *enclave = enclave_at((uint64_t)start);
    if (enclave) return answer(map_pages(enclave, (uint64_t)start, size, protection, false));
    unlock();
    return syscall(SYS_mprotect, start, size, protection);
}
