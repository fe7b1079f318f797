/* Recognises each kind of archive by a signature at a fixed offset. */
#include "read/archive.h"

#include "read/decompress.h"

#include <glib.h>
#include <string.h>

#define SIGNATURE(offset, bytes, description)         \
    {                                                 \
        offset, bytes, sizeof(bytes) - 1, description \
    }

static const struct signature {
    size_t offset;
    const char *bytes;
    size_t length;
    const char *description;
} signatures[] = {
    SIGNATURE(257, "ustar", "it is a tar archive; take the trace out first, with `tar -xf`"),
    SIGNATURE(0, "PK\3\4", "it is a zip archive; take the trace out first, with `unzip`"),
    SIGNATURE(0, "PK\5\6", "it is an empty zip archive"),
    SIGNATURE(0, "7z\xbc\xaf\x27\x1c", "it is a 7z archive; take the trace out first, with `7z x`"),
    SIGNATURE(0, "\3757zXZ\0", "it is compressed with xz; decompress it first, with `xz -d`"),
    SIGNATURE(0, "BZh", "it is compressed with bzip2 (.bz2); decompress it first, with `bzip2 -d`"),
    SIGNATURE(0, "\4\x22\x4d\x18", "it is compressed with lz4; decompress it first, with `lz4 -d`"),
};

const char *gct_describe_archive(const uint8_t *head, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
        const struct signature *signature = &signatures[i];
        if (length >= signature->offset + signature->length &&
            memcmp(head + signature->offset, signature->bytes, signature->length) == 0)
            return signature->description;
    }
    return gct_is_compressed(head, length) ? "it is compressed twice; decompress it once first"
                                           : NULL;
}
