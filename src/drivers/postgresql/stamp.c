/* Proof that a table is untouched.
 *
 * Every insert or update makes a row version with the writer's transaction id (xmin) at some place (ctid), and a delete
 * takes one away. A place that is vacuumed and used again has a later xmin. Freezing only sets a flag beside xmin, and
 * whatever moves rows gives the table a new file.
 *
 * A restored copy hands out the same transaction ids again, under the same system identifier and perhaps on the same
 * timeline. What no copy shares is the moment at which the server started, so that stands for the cluster. */
#include "drivers/postgresql/session.h"

static const char stamp_sql[] =
    "WITH RECURSIVE attribute AS (SELECT * FROM pg_attribute WHERE attrelid = %1$s::regclass AND attnum > 0),"
    " used(type) AS (SELECT atttypid FROM attribute UNION"
    "  SELECT part FROM used, LATERAL (SELECT * FROM pg_type WHERE oid = used.type OFFSET 0) t,"
    "   unnest(ARRAY[t.typelem, t.typbasetype] || ARRAY(SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid)"
    "    || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0)) part)"
    " SELECT extract(epoch FROM pg_postmaster_start_time()),"
    "  (SELECT oid FROM pg_database WHERE datname = current_database()),"
    "  %1$s::regclass::oid, pg_relation_filenode(%1$s),"
    "  ARRAY(SELECT (attname, atttypid, atttypmod, attcollation, attnotnull, attgenerated)::text"
    "   FROM attribute ORDER BY attnum),"
    "  ARRAY(SELECT (attrelid, attnum, attname, atttypid)::text FROM pg_attribute"
    "   WHERE attrelid = ANY (ARRAY(SELECT (SELECT typrelid FROM pg_type WHERE oid = type) FROM used)) ORDER BY 1),"
    "  ARRAY(SELECT (oid, enumlabel)::text FROM pg_enum WHERE enumtypid = ANY (ARRAY(TABLE used)) ORDER BY oid);"
    /* An xid has no cast to a number, and one through text costs more than the scan. But age() subtracts it from an id
     * that is fixed for the transaction. As the seed of the hash, it is mixed with the place and not merely added. */
    "SELECT count(*), sum(hashtidextended(ctid, (age(xmin) - (SELECT age('3'::xid)::bigint)) & 4294967295)) FROM %2$s";

char *
dv_pg_stamp(DvSession *session, const DvTable *table, GError **error)
{
    g_autofree char *name = dv_pg_literal(table->sql_name);
    g_autofree char *sql = g_strdup_printf(stamp_sql, name, table->sql_name);
    g_autoptr(GPtrArray) results = dv_pg_query_all(dv_pg_session(session)->connection, sql, error);
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);

    if (!results)
        return NULL;
    for (guint i = 0; i < results->len; i++) {
        const PGresult *result = results->pdata[i];
        for (int column = 0; column < PQnfields(result); column++)
            g_checksum_update(digest, (const guchar *)PQgetvalue(result, 0, column),
                              PQgetlength(result, 0, column) + 1);
    }
    return g_strdup(g_checksum_get_string(digest));
}
