/* PostgreSQL sessions: settings, secrets, lost servers and other people's transactions. */
#include "fixture.h"

static void
defaults_of_the_server_change_nothing(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    static const char *const defaults[] = {
        "DateStyle = German",
        "IntervalStyle = sql_standard",
        "extra_float_digits = -3",
        "bytea_output = escape",
        "standard_conforming_strings = off",
        "TimeZone = ''Asia/Tokyo''",
        "client_encoding = LATIN1",
        "default_transaction_isolation = serializable",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(defaults); i++)
        run(fixture->client, "DO $$ BEGIN EXECUTE format('ALTER DATABASE %%I SET %s', current_database()); END $$",
            defaults[i]);

    Client *client = new_client(fixture);
    client->endpoint.schema = "back\\slash's";
    open_client(client);
    begin(client);
    assert_rows(
        client,
        "SELECT timestamptz '2024-03-04 00:00', interval '-1 day +1 hour', 0.1::float8 + 0.2, 'a'::bytea, '\\n',"
        " chr(246), current_setting('transaction_isolation'), current_setting('search_path')",
        "2024-03-04 00:00:00+00|-1 days +01:00:00|0.30000000000000004|\\x61|\\n|ö|read committed|"
        "\"back\\slash's\", \"$user\", public");
    assert_rows(client, "SHOW client_connection_check_interval; SHOW synchronous_commit", "250ms;on");
}

static void
no_error_shows_a_password(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    static const char *const logins[] = {"me:tr0ub@4dor", "me:tr0ub/4dor", "me:tr0ub%zz4dor", "me:tr0ub/x?4dor",
                                         "me:tr0ub4dor"};

    for (gsize i = 0; i < G_N_ELEMENTS(logins); i++) {
        g_autofree char *url = g_strconcat("postgres://", logins[i], strchr(fixture->url, '@'), NULL);
        gboolean well_formed = i + 1 == G_N_ELEMENTS(logins);
        Client *client = new_client(fixture);
        GError *error = NULL;

        client->endpoint.url = url;
        g_assert_false(try_open(client, &error));
        g_assert_true(!strstr(error->message, "tr0ub") && !strstr(error->message, "4dor"));
        assert_failure(&error, well_formed ? DV_ERROR_CONNECTION : DV_ERROR_USAGE, well_formed ? "\"me\"" : "%40");
    }
    assert_fails(fixture->client, "SELECT tr0ub4dor", DV_ERROR_DATABASE, "***");
}

static void
only_warnings_are_passed_on(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    run(fixture->client, "DO $$ BEGIN RAISE NOTICE 'chatter'; RAISE INFO 'more'; RAISE WARNING 'mind this'; END $$");
    await_notice(fixture->client, "mind this");
    g_assert_cmpint(g_async_queue_length(fixture->client->notices), ==, 0);
}

static void
a_users_copy_does_no_harm(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    Client *client = fixture->client;

    run(client, "CREATE TABLE t AS SELECT generate_series(1, 2) AS n");
    assert_rows(client, "COPY t TO STDOUT; SELECT 3", "1;2;3");
    run(client, "COPY t TO STDOUT (FORMAT binary)");
    assert_fails(client, "COPY t FROM STDIN; DROP TABLE t", DV_ERROR_DATABASE, "STDIN");
    assert_rows(client, "SELECT count(*) FROM t", "2");
}

static void
a_commit_by_a_statement_is_noticed(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    GError *error = NULL;

    begin(fixture->client);
    run(fixture->client, "ROLLBACK");
    g_assert_false(fixture->client->driver->commit(fixture->client->session, &error));
    assert_failure(&error, DV_ERROR_DATABASE, "ended it early");
}

static void
a_lost_server_is_told_apart(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    Client *client = fixture->client;
    GError *error = NULL;

    begin(client);
    assert_fails(client, "SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(100)", DV_ERROR_CONNECTION, "");
    assert_fails(client, "SELECT 1", DV_ERROR_CONNECTION, "");
    g_assert_false(client->driver->commit(client->session, &error));
    assert_failure(&error, DV_ERROR_CONNECTION, "");
}

static void
a_guard_keeps_out_writers_only(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    Client *client = fixture->client;
    Client *other = connect_to(fixture, NULL);

    run(other, "CREATE TABLE t (id int); SET lock_timeout = 1");
    g_autoptr(DvTable) table = describe(client, "t");
    begin(client);
    g_assert_true(client->driver->guard(client->session, table, NULL));
    assert_rows(other, "SELECT count(*) FROM t", "0");
    assert_fails(other, "INSERT INTO t VALUES (1)", DV_ERROR_DATABASE, "lock timeout");
    commit(client);
    run(other, "INSERT INTO t VALUES (1)");
}

static char *
open_transactions(Client *client)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) names = client->driver->open_transactions(client->session, &error);

    g_assert_no_error(error);
    return g_strjoinv(" ", names);
}

static void
assert_open(Client *client, const char *expected)
{
    g_autofree char *names = open_transactions(client);

    g_assert_cmpstr(names, ==, expected);
}

static void
open_transactions_are_named(Fixture *fixture, G_GNUC_UNUSED gconstpointer dialect)
{
    Client *stranger = connect_to(fixture, NULL);
    g_autofree char *other_url = new_postgres_database();
    Client *elsewhere = connect_to(fixture, other_url);
    g_autofree char *url = g_strconcat("postgresql://watcher", strchr(fixture->url, '@'), NULL);

    run(stranger, "CREATE ROLE watcher LOGIN; CREATE TABLE t (id int); SET application_name = stranger");
    run(elsewhere, "SET application_name = stranger");
    Client *watcher = connect_to(fixture, url);
    begin(elsewhere);
    begin(fixture->client);
    begin(watcher);
    assert_open(watcher, "");

    begin(stranger);
    g_autofree char *name = open_transactions(watcher);
    g_assert_true(*name && !strchr(name, ' '));
    run(stranger, "INSERT INTO t VALUES (1)");
    assert_open(watcher, name);
    run(stranger, "PREPARE TRANSACTION 'later'");
    assert_open(watcher, name);
    run(stranger, "COMMIT PREPARED 'later'");
    assert_open(watcher, "");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_test("postgresql", "settings", defaults_of_the_server_change_nothing);
    add_test("postgresql", "passwords", no_error_shows_a_password);
    add_test("postgresql", "warnings", only_warnings_are_passed_on);
    add_test("postgresql", "users-copy", a_users_copy_does_no_harm);
    add_test("postgresql", "early-end", a_commit_by_a_statement_is_noticed);
    add_test("postgresql", "lost-server", a_lost_server_is_told_apart);
    add_test("postgresql", "guard", a_guard_keeps_out_writers_only);
    add_test("postgresql", "open-transactions", open_transactions_are_named);
    return g_test_run();
}
