/* The driver's ioctls, with the checks and errors of Linux's arch/x86/kernel/cpu/sgx/ioctl.c. */
#include "machine.h"

#include <asm/sgx.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

static bool copy_in(void *to, uint64_t from, size_t size) {
    return process_vm_readv(getpid(), &(struct iovec){to, size}, 1, &(struct iovec){(void *)from, size}, 1, 0) ==
           (ssize_t)size;
}

static bool is_range(const struct enclave *enclave, uint64_t offset, uint64_t length) {
    return offset % PAGE == 0 && length % PAGE == 0 && length > 0 && offset + length > offset &&
           offset + length <= enclave->secs.size;
}

static int create(struct enclave *enclave, const struct sgx_enclave_create *request) {
    struct secs secs;
    if (enclave->pages) return refuse(EINVAL, "a second enclave on one descriptor");
    if (!copy_in(&secs, request->src, PAGE)) return refuse(EFAULT, "an unmapped SECS");
    const char *why = ecreate(enclave, &secs);
    return why ? refuse(EIO, why) : ftruncate(enclave->fd, secs.size) ? errno : 0;
}

static int add_pages(struct enclave *enclave, struct sgx_enclave_add_pages *request) {
    struct secinfo info;
    if (!enclave->pages || is_running(enclave)) return refuse(EINVAL, "pages for an enclave that is not being built");
    if (request->src % PAGE) return refuse(EINVAL, "a source that is not page-aligned");
    if (!is_range(enclave, request->offset, request->length)) return refuse(EINVAL, "a bad range of pages");
    if (!copy_in(&info, request->secinfo, sizeof info)) return refuse(EFAULT, "an unmapped SECINFO");
    bool is_regular = (info.flags & ~RWX) == REGULAR && (info.flags & (R | W)) != W;
    if ((!is_regular && info.flags != TCS) || !IS_ZERO(info.reserved)) return refuse(EINVAL, "a bad SECINFO");

    for (request->count = 0; request->count < request->length; request->count += PAGE) {
        uint64_t offset = request->offset + request->count;
        struct page *page = &enclave->pages[offset / PAGE];
        uint8_t content[PAGE];
        if (page->epcm) return refuse(EBUSY, "a page that is there already");
        if (!copy_in(content, request->src + request->count, PAGE)) return refuse(EFAULT, "an unmapped source");
        const char *why = eadd(enclave, offset, content, &info);
        if (why) return refuse(EIO, why);
        if (request->flags & SGX_PAGE_MEASURE) eextend(enclave, offset, content);
        if (pwrite(enclave->fd, content, PAGE, offset) != PAGE) return ENOMEM;
        page->ceiling = is_regular ? info.flags & RWX : R | W;
        if (page->is_mapped) enforce(enclave, enclave->secs.base + offset, PAGE);
    }
    return 0;
}

static int init(struct enclave *enclave, const struct sgx_enclave_init *request) {
    struct sigstruct sig;
    if (!enclave->pages || is_running(enclave)) return refuse(EINVAL, "to start an enclave that is not being built");
    if (!copy_in(&sig, request->sigstruct, sizeof sig)) return refuse(EFAULT, "an unmapped SIGSTRUCT");
    if (sig.vendor != 0 && sig.vendor != 0x8086) return refuse(EINVAL, "an unknown vendor");
    if (enclave->secs.attributes.flags & ~enclave->allowed_flags) return refuse(EACCES, "a privileged attribute");
    if ((sig.attributes.flags & sig.attribute_mask.flags & ~(uint64_t)OFFERED_FLAGS) ||
        (sig.attributes.xfrm & sig.attribute_mask.xfrm & ~(uint64_t)OFFERED_XFRM) ||
        (sig.misc_select & sig.misc_mask & ~OFFERED_MISC)) {
        return refuse(EINVAL, "a signature that demands what this CPU lacks");
    }
    const char *why = einit(enclave, &sig);
    return why ? refuse(EPERM, why) : 0;
}

static int provision(struct enclave *enclave, const struct sgx_enclave_provision *request) {
    if (!is_provision_device(request->fd)) return refuse(EINVAL, "a descriptor that is not /dev/sgx_provision");
    enclave->allowed_flags |= PROVISION_KEY;
    return 0;
}

/* A change to a page of a running enclave: EMODPR, EMODT or EREMOVE. */
typedef int change(struct enclave *enclave, uint64_t offset, uint64_t to, __u64 *result);

static int not_modifiable(__u64 *result) {
    *result = PAGE_NOT_MODIFIABLE;
    return refuse(EFAULT, "to change a page whose last change the enclave has not accepted");
}

static int restrict_page(struct enclave *enclave, uint64_t offset, uint64_t permissions, __u64 *result) {
    struct page *page = &enclave->pages[offset / PAGE];
    if ((page->epcm & TYPE) != REGULAR) return refuse(EINVAL, "to restrict a page that is not regular");
    if (page->epcm & (PENDING | MODIFIED)) return not_modifiable(result);
    page->epcm = REGULAR | RESTRICTED | (page->epcm & permissions);
    return 0;
}

static int retype_page(struct enclave *enclave, uint64_t offset, uint64_t type, __u64 *result) {
    struct page *page = &enclave->pages[offset / PAGE];
    int old = page->epcm & TYPE;
    if (old != REGULAR && !(old == TCS && type == TRIMMED)) return refuse(EINVAL, "this change of type");
    if (type == TCS && (~page->ceiling & (R | W))) return refuse(EPERM, "a TCS in a page that was not writable");
    if (page->epcm & (PENDING | MODIFIED)) return not_modifiable(result);
    if (type == TCS) page->ceiling = R | W;
    page->epcm = type | MODIFIED;
    return 0;
}

static int remove_page(struct enclave *enclave, uint64_t offset, uint64_t, __u64 *) {
    struct page *page = &enclave->pages[offset / PAGE];
    if (page->epcm != TRIMMED) return refuse(EPERM, "to remove a page that the enclave has not given up");
    page->epcm = 0;
    return fallocate(enclave->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, PAGE) ? errno : 0;
}

static int change_pages(struct enclave *enclave, change *apply, bool is_valid, uint64_t offset, uint64_t length,
                        uint64_t to, __u64 *result, __u64 *count) {
    /* Intel's runtime sends these to learn whether the driver knows the request, so nothing is said. */
    if (!has_sgx2()) return ENODEV;
    if (!is_running(enclave)) return EINVAL;
    if (!is_valid || !is_range(enclave, offset, length) || *result || *count) return refuse(EINVAL, "a bad request");
    int error = 0;
    while (!error && *count < length) {
        bool is_there = enclave->pages[(offset + *count) / PAGE].epcm;
        error = is_there ? apply(enclave, offset + *count, to, result) : refuse(EFAULT, "to change a missing page");
        if (!error) *count += PAGE;
    }
    enforce(enclave, enclave->secs.base + offset, *count);
    return error;
}

int driver_ioctl(struct enclave *enclave, unsigned long request, void *argument) {
    switch (request) {
        case SGX_IOC_ENCLAVE_CREATE: return create(enclave, argument);
        case SGX_IOC_ENCLAVE_ADD_PAGES: return add_pages(enclave, argument);
        case SGX_IOC_ENCLAVE_INIT: return init(enclave, argument);
        case SGX_IOC_ENCLAVE_PROVISION: return provision(enclave, argument);
        case SGX_IOC_ENCLAVE_RESTRICT_PERMISSIONS: {
            struct sgx_enclave_restrict_permissions *r = argument;
            bool is_valid = r->permissions <= RWX && (r->permissions & (R | W)) != W;
            return change_pages(enclave, restrict_page, is_valid, r->offset, r->length, r->permissions, &r->result,
                                &r->count);
        }
        case SGX_IOC_ENCLAVE_MODIFY_TYPES: {
            struct sgx_enclave_modify_types *r = argument;
            bool is_valid = r->page_type == TCS >> 8 || r->page_type == TRIMMED >> 8;
            return change_pages(enclave, retype_page, is_valid, r->offset, r->length, r->page_type << 8, &r->result,
                                &r->count);
        }
        case SGX_IOC_ENCLAVE_REMOVE_PAGES: {
            struct sgx_enclave_remove_pages *r = argument;
            return change_pages(enclave, remove_page, true, r->offset, r->length, 0, &(__u64){0}, &r->count);
        }
        default: return refuse(ENOTTY, "an unknown ioctl");
    }
}
