{
    global: enclave_init; enclave_entry;
    local: *;
};
