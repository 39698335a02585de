<EnclaveConfiguration>
  <ProdID>1</ProdID>
  <ISVSVN>1</ISVSVN>
  <DisableDebug>1</DisableDebug>

  <!-- One thread, so the CPU itself keeps a second one out. Any thread of the host may be it. -->
  <TCSNum>1</TCSNum>
  <TCSMaxNum>1</TCSMaxNum>
  <TCSMinPool>0</TCSMinPool>
  <TCSPolicy>1</TCSPolicy>
  <StackMinSize>0x20000</StackMinSize>
  <StackMaxSize>0x20000</StackMaxSize>

  <!-- An idle enclave holds the least; SGX2 adds pages for a large reply or a ledger's nodes. The
       most is such that the whole enclave fits in 1 GiB of addresses, which must be a power of two. -->
  <HeapMinSize>0x10000</HeapMinSize>
  <HeapInitSize>0x10000</HeapInitSize>
  <HeapMaxSize>0x3FC00000</HeapMaxSize>
  <MiscSelect>1</MiscSelect>
  <MiscMask>0xFFFFFFFE</MiscMask>
</EnclaveConfiguration>
