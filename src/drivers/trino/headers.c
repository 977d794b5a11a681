#include "drivers/trino/headers.h"

#define PREFIX "X-Trino-"

struct DvTrinoHeaders {
    GMutex lock;
    GHashTable *lines; /* By the header's name and, where it may be repeated, the name in its value. */
};

static const struct {
    const char *order;
    const char *header;
    gboolean is_repeated; /* Its value is NAME=VALUE, or to clear it, NAME. */
    gboolean clears;
} orders[] = {
    {PREFIX "Set-Catalog", "Catalog"},
    {PREFIX "Set-Schema", "Schema"},
    {PREFIX "Set-Path", "Path"},
    {PREFIX "Set-Authorization-User", "User"},
    {PREFIX "Set-Session", "Session", TRUE},
    {PREFIX "Clear-Session", "Session", TRUE, TRUE},
    {PREFIX "Set-Role", "Role", TRUE},
    {PREFIX "Added-Prepare", "Prepared-Statement", TRUE},
    {PREFIX "Deallocated-Prepare", "Prepared-Statement", TRUE, TRUE},
};

static char *
key_of(const char *header, const char *value, gboolean is_repeated)
{
    return g_strdup_printf("%s %.*s", header, is_repeated ? (int)strcspn(value, "=") : 0, value);
}

static void
set(DvTrinoHeaders *self, const char *header, const char *value, gboolean is_repeated)
{
    if (value)
        g_hash_table_insert(self->lines, key_of(header, value, is_repeated),
                            g_strdup_printf(PREFIX "%s: %s", header, value));
}

DvTrinoHeaders *
dv_trino_headers_new(const DvTrinoUrl *url, const char *timezone)
{
    DvTrinoHeaders *self = g_new(DvTrinoHeaders, 1);

    g_mutex_init(&self->lock);
    self->lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    set(self, "User", url->user, FALSE);
    set(self, "Original-User", url->user, FALSE);
    set(self, "Source", "davit", FALSE);
    set(self, "Catalog", url->catalog, FALSE);
    set(self, "Schema", url->catalog ? url->schema : NULL, FALSE);
    set(self, "Time-Zone", timezone ? timezone : "UTC", FALSE);
    /* Without the first, times are rounded to milliseconds. */
    set(self, "Client-Capabilities", "PARAMETRIC_DATETIME,PATH,SESSION_AUTHORIZATION", FALSE);
    if (url->staging) {
        g_autofree char *exact = g_strconcat(url->staging_catalog, ".timestamp_precision=MICROSECONDS", NULL);
        set(self, "Session", exact, TRUE);
    }
    return self;
}

void
dv_trino_headers_free(DvTrinoHeaders *self)
{
    g_hash_table_unref(self->lines);
    g_mutex_clear(&self->lock);
    g_free(self);
}

struct curl_slist *
dv_trino_headers_list(DvTrinoHeaders *self, const char *setting)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    struct curl_slist *list = curl_slist_append(NULL, "Content-Type: text/plain; charset=utf-8");
    GHashTableIter each;
    gpointer line;

    for (g_hash_table_iter_init(&each, self->lines); g_hash_table_iter_next(&each, NULL, &line);)
        list = curl_slist_append(list, line);
    if (setting) {
        g_autofree char *own = g_strconcat(PREFIX "Session: ", setting, NULL);
        list = curl_slist_append(list, own);
    }
    return curl_slist_append(list, "Expect:");
}

static void
reset_user(DvTrinoHeaders *self)
{
    const char *original = g_hash_table_lookup(self->lines, "Original-User ");

    g_hash_table_remove(self->lines, "User ");
    set(self, "User", original ? strchr(original, ' ') + 1 : NULL, FALSE);
}

static void
follow(DvTrinoHeaders *self, const char *name, const char *value)
{
    if (g_ascii_strcasecmp(name, PREFIX "Reset-Authorization-User") == 0)
        reset_user(self);
    for (gsize i = 0; i < G_N_ELEMENTS(orders); i++) {
        if (g_ascii_strcasecmp(name, orders[i].order) != 0)
            continue;

        g_autofree char *key = key_of(orders[i].header, value, orders[i].is_repeated);
        if (orders[i].clears)
            g_hash_table_remove(self->lines, key);
        else
            set(self, orders[i].header, value, orders[i].is_repeated);
    }
}

void
dv_trino_headers_follow(DvTrinoHeaders *self, CURL *curl)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    for (struct curl_header *header = NULL; (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header));)
        follow(self, header->name, header->value);
}
