/* Tests the processor's features. The function has a file of its own so that a test can replace
 * it. */
#include "read/mlpd/processor.h"

#ifdef __x86_64__

#include "base/x86_features.h"

bool gct_mlpd_processor_suits_vectors(void)
{
    /* AMD's designs before Zen 3 have PEXT and PDEP only as slow microcode. */
    return GCT_PROCESSOR_HAS(GCT_AVX2_FEATURES) && !__builtin_cpu_is("amdfam15h") &&
           !__builtin_cpu_is("amdfam17h");
}

#else

bool gct_mlpd_processor_suits_vectors(void)
{
    return false;
}

#endif
