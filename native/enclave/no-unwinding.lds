/* Nothing in the enclave unwinds, and each enclave would hold its own copy of the tables. */
SECTIONS { /DISCARD/ : { *(.eh_frame) *(.gcc_except_table*) } } INSERT AFTER .text;
