/* Checks that a C++ program can include the reader's header and use its shared library. It makes
 * every call of the library, on the closed fixture. */
#include <gctrail/read.h>

#include <cstdio>
#include <memory>
#include <string>

int main(int, char **arguments)
{
    gct_error error{};
    const std::unique_ptr<gct_reader, void (*)(gct_reader *)> reader(
        gct_reader_open(arguments[1], &error), gct_reader_close);
    if (!reader) {
        std::puts(gct_cause_text(error.cause));
        return 1;
    }
    const std::unique_ptr<gct_filter, void (*)(gct_filter *)> filter(gct_filter_new(),
                                                                     gct_filter_free);
    gct_filter_add_kind(filter.get(), GCT_EV_alloc);
    gct_filter_add_thread(filter.get(), std::stoull(gct_reader_property(reader.get(), "pid")));
    gct_filter_add_address(filter.get(), 0x7f0000000061);
    gct_filter_add_vtable(filter.get(), 0x1008);
    gct_filter_set_entries(filter.get(), 0, UINT64_MAX);
    gct_filter_set_times(filter.get(), 0, gct_reader_info(reader.get())->end_ns);
    gct_reader_rewind(reader.get(), filter.get());

    uint64_t bytes = 0;
    const gct_event *events = nullptr;
    while (const size_t count = gct_reader_next(reader.get(), &events))
        for (const gct_event *event = events; event < events + count; event++)
            if (GCT_HAS(event, alloc, size) && gct_filter_passes(filter.get(), reader.get(), event))
                bytes += event->as.alloc.size;

    // In each of the main thread's three turns, steps 3, 6 and 21 allocate 32 bytes that match.
    std::printf("%s: %s bytes\n", gct_reader_event_type(reader.get(), GCT_EV_alloc)->name,
                std::to_string(bytes).c_str());
    const bool undamaged =
        gct_reader_damage_count(reader.get()) == 0 && !gct_reader_damage(reader.get(), 0);
    return undamaged && bytes == 3 * 3 * 32 ? 0 : 1;
}
