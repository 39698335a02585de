/* The symbols that the SDK's loader and signing tool look for. All others stay inside. */
{
    global: enclave_entry; g_global_data; g_global_data_sim; g_peak_heap_used;
    local: *;
};
