/* The scan of files, whatever their format. Each thread takes records from the feed, and a converter makes rows of
 * them.
 */
#pragma once
#include "files/survey.h"

typedef struct DvConverter DvConverter;

typedef struct {
    DvScan scan;
    DvReadFiles read;
    const DvConverter *converter;
    DvFeed *feed;
    const DvSought *sought;
    DvSurveys *surveys;
    int *wanted;
    guint wanted_count;
} DvFileScan;

/* One thread's state. */
typedef struct {
    const DvFileScan *scan;
    GDestroyNotify free_state;
    DvFeedCursor *cursor;
    const DvRows *rows; /* (nullable) */
    const DvRecord *next;
    const DvFile *file; /* Of the last rows. */
    gpointer state;     /* The converter's own. */
} DvScanWorker;

struct DvConverter {
    gpointer (*new_state)(const DvFileScan *scan);
    GDestroyNotify free_state; /* May come after the scan is freed. */
    void (*start_batch)(DvScanWorker *self, duckdb_data_chunk batch);
    void (*start_file)(DvScanWorker *self); /* Before a file's first rows, which may join a batch of another's. */
    /* Adds rows from the next record on. It stops before the last one only if the batch is full. */
    gboolean (*convert)(DvScanWorker *self, gsize *size, GError **error);
    void (*end_batch)(DvScanWorker *self); /* (nullable) */
};

/* For records whose cells the feed has listed, and for those with a layout. */
extern const DvConverter dv_cell_converter;
extern const DvConverter dv_record_converter;

/* Returns: the type of a wanted column, which may be a DV_COLUMN_ value. */
const DvType *dv_scan_type(const DvFileScan *self, int column);
const char *dv_scan_name(const DvFileScan *self, int column);

/* Fills the rows of @vector from @row on with the DV_COLUMN_ value @column of @count records. */
void dv_worker_add_origins(const DvScanWorker *self, const DvRecord *first, guint count, int column, DvVector *vector,
                           gsize row);

/* Adds a member to the values of a DvBadRecord, whose brace is open. */
void dv_values_add(GString *values, const char *name, const DvVector *vector, gsize row);

/* Reports the next record, and passes it. @bad needs no place, and its record is @length bytes of any kind. */
gboolean dv_worker_reject(DvScanWorker *self, DvBadRecord bad, gsize length, GError **error);

/* Makes a bad file of the current one, because of its next record. */
gboolean dv_worker_give_up_file(DvScanWorker *self, const char *reason, GError **error);
