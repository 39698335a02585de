/* An enclave's memory. An access needs both the driver's mapping and the CPU's entry to allow it, so
 * the real protection of each page is kept at what the two have in common.
 */
#include "machine.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/syscall.h>
#include <unistd.h>

struct page *page_at(const struct enclave *enclave, uint64_t address) {
    uint64_t offset = address - enclave->secs.base;
    return enclave->pages && offset < enclave->secs.size ? &enclave->pages[offset / PAGE] : NULL;
}

static int usable_as(const struct page *page) {
    bool is_settled = (page->epcm & (TYPE | PENDING | MODIFIED)) == REGULAR;
    return is_settled && page->is_mapped ? page->epcm & page->mapping & RWX : 0;
}

bool is_usable(const struct enclave *enclave, uint64_t address, int access) {
    const struct page *page = page_at(enclave, address);
    return page && (usable_as(page) & access) == access;
}

void enforce(const struct enclave *enclave, uint64_t start, size_t size) {
    for (uint64_t end = start + size, next; start < end; start = next) {
        int protection = usable_as(page_at(enclave, start));
        for (next = start; next < end && usable_as(page_at(enclave, next)) == protection;) next += PAGE;
        if (syscall(SYS_mprotect, start, next - start, protection)) abort();
    }
}

/* Both mmap and mprotect, which the driver checks in sgx_encl_may_map. */
int map_pages(struct enclave *enclave, uint64_t start, size_t size, int protection, bool is_new) {
    size = (size + PAGE - 1) / PAGE * PAGE;
    if (start % PAGE || (is_new && !size)) return refuse(EINVAL, "a mapping that is not of whole pages");
    if (!size) return 0;
    struct page *first = page_at(enclave, start), *last = page_at(enclave, start + size - 1);
    if (!first || !last) return refuse(EACCES, "a mapping outside the enclave");
    if (personality(0xffffffff) & READ_IMPLIES_EXEC) return refuse(EACCES, "a process whose reads imply execution");
    for (struct page *page = first; page <= last; page++) {
        if ((is_new || page->is_mapped) && page->epcm && (protection & RWX & ~page->ceiling)) {
            return refuse(EACCES, "a mapping that asks for more than its pages were added with");
        }
    }
    uint64_t offset = start - enclave->secs.base;
    if (is_new && syscall(SYS_mmap, start, size, PROT_NONE, MAP_SHARED | MAP_FIXED, enclave->fd, offset) == -1) {
        return errno;
    }
    for (struct page *page = first; page <= last; page++) {
        page->is_mapped |= is_new;
        page->mapping = protection;
    }
    enforce(enclave, start, size);
    return 0;
}

/* The driver answers a fault on a mapped address with no page by adding one (EAUG). */
bool add_on_fault(struct enclave *enclave, uint64_t address) {
    struct page *page = page_at(enclave, address);
    if (!has_sgx2() || !page || page->epcm || !page->is_mapped || !page->mapping) return false;
    page->epcm = REGULAR | R | W | PENDING;
    page->ceiling = RWX;
    return true;
}
