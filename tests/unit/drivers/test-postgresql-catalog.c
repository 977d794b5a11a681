/* What the PostgreSQL driver says of tables: descriptions and stamps. */
#include "fixture.h"

static void
columns_have_their_traits(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    run(fixture->client,
        "CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
        "CREATE SEQUENCE shared; CREATE TYPE pair AS (n int); CREATE TYPE mood AS ENUM ('ok');"
        "CREATE TABLE t (a int GENERATED ALWAYS AS IDENTITY, gone int, \"B\" serial, c int DEFAULT nextval('shared'),"
        " d int GENERATED ALWAYS AS (a * 2) STORED, e text COLLATE nocase, f numeric(5,2)[], g numeric[], h money,"
        " i timetz(0), j name, k pair, l mood, m interval day, n varchar, o bpchar);"
        "ALTER TABLE t DROP gone");

    g_autoptr(DvTable) table = describe(fixture->client, "t");
    assert_columns(table->columns,
                   "a int not-null default always from public.t_a_seq;B int not-null default from public.\"t_B_seq\";"
                   "c int default from shared;d int default generated;e text loose;f numeric(5,2)[] rounds;g numeric[];"
                   "h money rounds;i time(0) with time zone rounds;j name rounds;k pair rounds;l mood;"
                   "m interval day rounds;n text;o bpchar");
}

static void
domains_give_their_rules(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    g_autoptr(GError) error = NULL;

    run(fixture->client, "CREATE DOMAIN code AS varchar(5) NOT NULL CHECK (VALUE <> 'VALUE');"
                         "CREATE DOMAIN short_code AS code DEFAULT 'x' CHECK (length(VALUE) < 3);"
                         "CREATE TABLE t (\"Code\" short_code)");

    g_autoptr(DvTable) table = describe(fixture->client, "t");
    assert_columns(table->columns, "Code varchar(5) not-null default");
    assert_constraints(table, "check(Code) ((\"Code\")::text <> 'VALUE'::text);"
                              "check(Code) (length((\"Code\")::text) < 3)");
    g_assert_true(write_in_bulk(fixture->client, table, (const char *[]){"ab"}, 1, &error));
    g_autofree char *rows = read_in_bulk(fixture->client, &(DvRead){table, .columns = table->columns}, &error);
    g_assert_cmpstr(rows, ==, "ab");
}

static void
indexes_and_keys_are_constraints(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    run(fixture->client,
        "CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE p1 PARTITION OF p DEFAULT;"
        "CREATE TABLE t (a int REFERENCES p, b int, live boolean, UNIQUE NULLS NOT DISTINCT (b) INCLUDE (a));"
        "CREATE UNIQUE INDEX ON t (a) WHERE live");

    g_autoptr(DvTable) table = describe(fixture->client, "t");
    assert_constraints(table, "foreign(a) \"public\".\"p\"(id);unique(a) live;unique(b) nulls-equal");
    g_assert_true(table->plain);
}

static void
every_kind_of_relation_is_found(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    static const struct {
        const char *name;
        gboolean plain;
        gboolean has_rows;
    } kinds[] = {{"parted", FALSE, TRUE},
                 {"part", TRUE, TRUE},
                 {"seen", FALSE, TRUE},
                 {"kept", FALSE, TRUE},
                 {"far"},
                 {"parent"},
                 {"secured"},
                 {"triggered"},
                 {"ruled"},
                 {"brief", TRUE}};
    Client *client = fixture->client;

    run(client,
        "CREATE TABLE parted (id int) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF parted DEFAULT;"
        "INSERT INTO parted SELECT generate_series(1, 10000); CREATE VIEW seen AS TABLE parted;"
        "CREATE MATERIALIZED VIEW kept AS TABLE parted; ANALYZE kept; CREATE FOREIGN DATA WRAPPER w;"
        "CREATE SERVER s FOREIGN DATA WRAPPER w; CREATE FOREIGN TABLE far (id int) SERVER s;"
        "CREATE TABLE parent (id int); CREATE TABLE heir () INHERITS (parent); CREATE TEMP TABLE brief (id int);"
        "CREATE TABLE secured (id int); ALTER TABLE secured ENABLE ROW LEVEL SECURITY; CREATE TABLE triggered (id int);"
        "CREATE TRIGGER g BEFORE UPDATE ON triggered FOR EACH ROW EXECUTE FUNCTION "
        "suppress_redundant_updates_trigger();"
        "CREATE TABLE ruled (id int); CREATE RULE r AS ON DELETE TO ruled DO INSTEAD NOTHING");
    begin(client);
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(DvTable) table = describe(client, kinds[i].name);
        assert_columns(table->columns, "id int");
        g_assert_cmpint(table->plain, ==, kinds[i].plain);
        g_assert_cmpint(table->estimated_rows > 5000 && table->estimated_rows < 20000, ==, kinds[i].has_rows);
    }
    commit(client);
}

static void
names_are_never_guessed(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    Client *client = fixture->client;
    g_autofree char *longest = g_strnfill(63, 'x');
    g_autofree char *longer = g_strnfill(64, 'x');
    GError *error = NULL;

    run(client, "CREATE TABLE \"Äb\" (); CREATE TABLE \"ÄB\" (); CREATE TABLE %s ()", longest);
    g_autoptr(DvTable) exact = describe(client, "ÄB");
    g_assert_cmpstr(exact->name, ==, "ÄB");
    g_assert_null(client->driver->describe(client->session, NULL, "äb", &error));
    assert_failure(&error, DV_ERROR_USAGE, "exact name");
    g_autoptr(DvTable) cut = describe(client, longer);
    g_assert_false(cut->exists);
}

static char *
stamp(Client *client)
{
    g_autoptr(DvTable) table = describe(client, "t");
    g_autoptr(GError) error = NULL;
    char *text = client->driver->stamp(client->session, table, &error);

    g_assert_no_error(error);
    return text;
}

static void
a_stamp_shows_every_change_and_no_other(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    static const struct {
        gboolean changes;
        const char *statements[5];
    } steps[] = {
        {FALSE, {"VACUUM (FREEZE, ANALYZE) t", "CREATE INDEX ON t (id)", "SELECT FROM t FOR UPDATE"}},
        {FALSE, {"BEGIN; DELETE FROM t; ROLLBACK", "CREATE TYPE unrelated AS ENUM ('a')"}},
        {TRUE, {"DELETE FROM t WHERE id = 2", "VACUUM t", "INSERT INTO t VALUES (2)"}},
        /* The same place again, with nothing but xmin to show for it. */
        {TRUE, {"DELETE FROM t WHERE id = 2", "VACUUM (INDEX_CLEANUP on) t", "INSERT INTO t VALUES (7)"}},
        {TRUE, {"UPDATE t SET id = id WHERE id = 1"}},
        {TRUE, {"DELETE FROM t WHERE id = 3"}},
        {TRUE, {"ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'"}},
        {TRUE, {"ALTER TYPE pair ADD ATTRIBUTE n int"}},
        {TRUE, {"ALTER TABLE t ADD v int DEFAULT 1"}},
        {TRUE, {"ALTER TABLE t DROP v, ADD v int DEFAULT 2"}},
        {TRUE, {"ALTER TABLE t RENAME v TO w"}},
        {TRUE, {"VACUUM FULL t"}},
        {TRUE, {"TRUNCATE t"}},
        {TRUE, {"DROP TABLE t; CREATE TABLE t (id int)"}},
    };
    Client *other = fixture->client;
    g_autofree char *url = g_strconcat("postgresql://loader", strchr(fixture->url, '@'), NULL);

    run(other, "CREATE ROLE loader LOGIN; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO loader;"
               "CREATE TYPE mood AS ENUM ('ok'); CREATE TYPE pair AS (moods mood[]); CREATE TABLE t (id int, p pair)");
    Client *client = connect_to(fixture, url);
    begin(client);
    run(client, "INSERT INTO t SELECT generate_series(1, 3)");
    g_autofree char *before = stamp(client);
    commit(client);
    for (gsize i = 0; i < G_N_ELEMENTS(steps); i++) {
        for (const char *const *sql = steps[i].statements; *sql; sql++)
            run(other, "%s", *sql);
        char *after = stamp(client);
        if (g_str_equal(before, after) == steps[i].changes)
            g_error("the stamp is wrong after %s", steps[i].statements[0]);
        g_free(before);
        before = after;
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_test("postgresql", "column-traits", columns_have_their_traits);
    add_test("postgresql", "domains", domains_give_their_rules);
    add_test("postgresql", "constraints", indexes_and_keys_are_constraints);
    add_test("postgresql", "relations", every_kind_of_relation_is_found);
    add_test("postgresql", "names", names_are_never_guessed);
    add_test("postgresql", "stamp", a_stamp_shows_every_change_and_no_other);
    return g_test_run();
}
