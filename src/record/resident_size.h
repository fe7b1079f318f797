/* Logs the resident size of the process as `resident_size` events. Only the drain calls these
 * functions, apart from the one that closes the descriptor.
 *
 * The drain takes a reading when it makes a transfer, and logs it if the size has changed enough.
 * The event goes straight to the encoder, so the drain needs no rings for it.
 *
 * Readings come at unpredictable places among the other events. So a recording that does not name
 * its runtime has none, and holds only what the program has emitted. Under order=exact there is
 * only the last reading, which leaves the entry numbers of the other events as they were. */
#ifndef GCT_RECORD_RESIDENT_SIZE_H
#define GCT_RECORD_RESIDENT_SIZE_H

#include "container/encoder.h"
#include "record/os.h"
#include "record/settings.h"

struct gct_resident_reading {
    uint64_t size; /* without the rings; 0 if /proc is not mounted */
    uint64_t peak;
    uint64_t time_ns;
};

/* All zeros is a meter that takes no readings. */
struct gct_resident_meter {
    enum { GCT_NO_READINGS, GCT_LAST_READING_ONLY, GCT_ALL_READINGS } mode;
    struct gct_descriptor status; /* /proc/self/status */
    uint64_t shared_at_start;     /* the resident bytes of files and of shared memory */
    uint64_t inherited_peak;      /* what getrusage reported at the start */
    uint64_t next_reading_ns;
    bool is_pending;                    /* `latest` has not been given to the encoder */
    struct gct_resident_reading latest; /* the last reading that was worth logging */
};

/* Call this while the host waits for the recording to start, since it opens a descriptor. */
void gct_resident_meter_start(struct gct_resident_meter *meter,
                              const struct gct_settings *settings);
void gct_resident_meter_close(struct gct_resident_meter *meter);

/* Takes a reading if one is due, or if this is the `last` transfer. `ring_bytes` is the size of all
 * the mapped rings. Returns whether there is an event to log. */
bool gct_resident_meter_read(struct gct_resident_meter *meter, uint64_t now_ns, uint64_t ring_bytes,
                             bool last);

/* Adds the event, if there is one. Returns false if it must wait for the next block set. */
bool gct_resident_meter_log(struct gct_resident_meter *meter, gct_encoder *encoder);

#endif
