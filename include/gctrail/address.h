/* Lets a program pass an address or a type as a pointer or as an integer, without a cast. Include
 * <gctrail/record.h>, and not this header.
 *
 * In C, a macro around each function applies GCT_ADDRESS to those arguments. In C++ a macro would
 * split an argument at the comma of a template, so the parameter's type does the conversion. */
#ifndef GCTRAIL_ADDRESS_H
#define GCTRAIL_ADDRESS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C++" {
class gct_address
{
  public:
    /* A literal 0 would match both overloads below. Here it has a name, and is only a number. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion"
    template <class T> gct_address(const T &from) : pointer(pointer_of(from))
    {
    }
#pragma GCC diagnostic pop
    operator const void *() const
    {
        return pointer;
    }

  private:
    static const void *pointer_of(const void *from)
    {
        return from;
    }
    static const void *pointer_of(uintptr_t from)
    {
        return reinterpret_cast<const void *>(from);
    }
    const void *pointer;
};
}
#define GCT_ADDRESS(from) gct_address(from)
#define GCT_CAST(pattern, ...) __VA_ARGS__
#else
typedef const void *gct_address;
/* The condition keeps -Wbad-function-cast quiet if `from` is a call. */
#define GCT_ADDRESS(from) ((const void *)(uintptr_t)(1 ? (from) : 0))
#define GCT_CAST(pattern, ...) GCT_CAST_##pattern(__VA_ARGS__)
#endif

#endif
